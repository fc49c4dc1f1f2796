// Works out what each word in the search box means.

/** Other words for the options of the Status and Pass controls. */
const SYNONYMS = new Map(
  Object.entries({
    "is.hung": ["hang", "hangs", "hanging", "timeout"],
    "is.crashed": ["crash", "crashes"],
    "is.panicked": ["panic", "panics"],
    "is.partial": ["part"],
    "mark.edge-cases": ["!"],
    "mark.differs": ["†"],
    "mark.limits": ["*"],
    "mark.refused": ["refuse", "refuses", "refusal", "unsupported"],
    "has.unjudged": ["not judged"],
    "has.cut-short": ["cut short"],
    backward: ["gradient", "gradients", "grad"],
  }).flatMap(([key, synonyms]) => synonyms.map((synonym) => [synonym, key])),
);

/** Matches a quoted phrase, a synonym of two words, or one word. */
const WORD = /"[^"]*"?|\b(?:not judged|cut short)\b|[^\s,]+/gi;

/** Lowers the case of a name and drops its separators, so that `LayerNorm` finds `layer_norm`. */
const normalize = (name) => name.toLowerCase().replace(/[-_.\s]/g, "");

const normalizedOpNames = distinct(
  [...opNames, ...runs.flatMap((run) => run.unboundOps)].map(normalize),
);
const deviceNames = runs.flatMap((run) =>
  [...run.devices, ...run.absentDevices].map((device) => device.name),
);
const lowerCaseCauses = distinct(
  targets.flatMap(({ cells }) => cells.flatMap((cell) => cell.findings.map(({ cause }) => cause))),
).map((cause) => cause.toLowerCase());

/** The key of the Status option that a word names, or undefined. */
function statusKeyNamed(word) {
  const keys = [word, `mark.${word}`, `is.${word}`, `has.${word}`];
  return keys.find((key) => STATUS_OPTIONS.has(key)) ?? STATUS_ALIASES.get(`verdict.${word}`);
}

/** Whether a word resembles a backend's name: `onnx` for onnxruntime, or `pytorch` for torch. */
function resemblesBackend(word, backend) {
  const isLongEnough = Math.min(backend.length, word.length) > 3;
  return isLongEnough && (backend.startsWith(word) || word.endsWith(backend));
}

/**
 * The meaning of a word in lower case: its `kind` and its `value`. If a control filters by the same
 * thing, `control` is that control's key in the address.
 */
function classifyWord(word) {
  if (word.startsWith('"')) return { kind: "text", value: word.replaceAll('"', "") };
  const normalized = normalize(word);
  if (normalizedOpNames.includes(normalized)) return { kind: "op", value: word };
  if (dtypesNamed(word)) return { kind: "dtype", value: dtypesNamed(word), control: "dtype" };

  const canonical = SYNONYMS.get(word) ?? word;
  if (PASS_TITLES.has(canonical)) return { kind: "pass", value: canonical, control: "pass" };
  const status = statusKeyNamed(canonical);
  if (status) return { kind: "status", value: status, control: "status" };

  const device = deviceNames.find((name) => name.toLowerCase() === word);
  if (device) return { kind: "device", value: device, control: "on" };

  const isInOpName = normalized !== "" && normalizedOpNames.some((op) => op.includes(normalized));
  const isMeant = (backend) => backend === word || (!isInOpName && resemblesBackend(word, backend));
  const run = runs.find(({ backend }) => isMeant(backend.toLowerCase()));
  if (run) return { kind: "backend", value: run.backend, control: "on" };

  return { kind: isInOpName ? "opFragment" : "text", value: word };
}

/** Joins each two neighbouring words that together name an op, as `log softmax` does. */
function joinOpNames([first, second, ...rest]) {
  if (!second) return first ? [first] : [];
  return normalizedOpNames.includes(normalize(first + second))
    ? joinOpNames([`${first} ${second}`, ...rest])
    : [first, ...joinOpNames([second, ...rest])];
}

/** Splits a query into words, each with its meaning and with the text that was `typed`. */
function parseSearch(query) {
  // `candle/cpu` is a backend and a device.
  const splitTarget = (word) =>
    targets.some(({ id }) => id === word) ? word.split("/").slice(0, 2) : [word];
  const typedWords = joinOpNames((query.match(WORD) ?? []).flatMap(splitTarget));
  const words = typedWords.map((typed) => ({ typed, ...classifyWord(typed.toLowerCase()) }));

  // In a phrase that was copied from a cause, a word such as "sum" is not meant as an op.
  const phrase = query.trim().toLowerCase();
  const isPhraseOfCause =
    words.length > 1 &&
    words.some(({ kind }) => kind === "text") &&
    lowerCaseCauses.some((cause) => cause.includes(phrase));
  return isPhraseOfCause ? [{ typed: query, kind: "text", value: phrase }] : words;
}

/**
 * The regular expression that finds a search word in prose. It matches at the start of a word, with
 * any separators, and with or without a plural s. A fragment of an op's name must match a whole
 * word, so that `conv` does not find "converts".
 */
function patternOf({ kind, value }) {
  const parts = value.replace(/^infinit[ey]$/, "inf").split(/[-_\s]+/);
  const escaped = parts.map((part) => part.replace(/[^\w]/g, "\\$&")).join("[-_\\s]*");
  const singularOrPlural = escaped.replace(/(?<=[a-z]{3})s$/, "s?");
  const end = kind === "opFragment" ? "s?(?![a-z])" : "";
  return new RegExp(`(?<![a-z0-9])${singularOrPlural}${end}`, "i");
}

/** The text of a finding that the search looks through. */
function searchableFindingText({ cause, symptom, family, message, evidence }) {
  const familySynonym = family === "layout" ? "strided" : "";
  return [cause, symptom, family, familySynonym, message, evidence].join("\n");
}

/** The text of a cell, apart from its findings, that the search looks through. */
function searchableCellText({ notes, refusal }) {
  return [...notes.flatMap(({ topic, text }) => [topic, text]), refusal].join("\n");
}

/** Tells the reader how a word was understood. */
function explainWord({ kind, value }) {
  if (kind === "status") return STATUS_OPTIONS.get(value).description;
  if (kind === "dtype") return `dtype ${value.join(" or ")}`;
  if (kind === "op") return `op ${value}`;
  if (groupNames.includes(value)) return `“${value}” as an op group or in a finding`;
  if (kind === "opFragment") return `“${value}” in a name or a finding`;
  return kind === "text" ? `“${value}” in a finding` : `${kind} ${value}`;
}
