// What each word of the search means.

/** Other words for the values of the Status and Pass controls. */
const SYNONYMS = new Map(
  Object.entries({
    "is.hung": ["hang", "hangs", "hanging", "timeout"],
    "is.crashed": ["crash", "crashes"],
    "is.panicked": ["panic", "panics"],
    "is.partial": ["part"],
    "verdict.refused": ["refuse", "refuses", "refusal", "unsupported"],
    "verdict.skipped": ["skip"],
    "has.unjudged": ["not judged"],
    "has.cut-short": ["cut short"],
    backward: ["gradient", "gradients", "grad"],
  }).flatMap(([value, synonyms]) => synonyms.map((synonym) => [synonym, value])),
);
/** A quoted phrase, a synonym of two words, or one word. */
const WORD = /"[^"]*"?|\b(?:not judged|cut short)\b|[^\s,]+/gi;

/** A name in lower case and without separators, so that `LayerNorm` finds `layer_norm`. */
const bare = (name) => name.toLowerCase().replace(/[-_.\s]/g, "");
const bareOpNames = distinct([...opNames, ...runs.flatMap((run) => run.unbound)].map(bare));
const dtypeSpellings = new Map(Object.entries(words.dtypeSpellings));
const deviceNames = runs.flatMap((run) => [
  ...run.devices.map((device) => device.name),
  ...run.absentDevices,
]);
const causeTexts = distinct(
  targets.flatMap(({ cells }) => cells.flatMap((cell) => cell.defects.map((d) => d.finding.cause))),
).map((text) => text.toLowerCase());

/** The dtypes that a name such as `bf16`, `torch.half` or `floats` stands for. */
const dtypesNamed = (name) => dtypeSpellings.get(name.toLowerCase().split(/[.:]/).at(-1));

/** The kind of a word, its value, and the control that it takes the place of. */
function meaningOf(word) {
  if (word.startsWith('"')) return { kind: "text", value: word.replaceAll('"', "") };
  if (bareOpNames.includes(bare(word))) return { kind: "op", value: word };
  if (dtypesNamed(word)) return { kind: "dtype", value: dtypesNamed(word), control: "dtype" };

  const value = SYNONYMS.get(word) ?? word;
  if (PASS_TITLES.has(value)) return { kind: "pass", value, control: "pass" };
  const condition = [value, `verdict.${value}`, `is.${value}`, `has.${value}`].find((key) =>
    CONDITIONS.has(key),
  );
  if (condition) return { kind: "condition", value: condition, control: "status" };

  const isInName = bare(word) !== "" && bareOpNames.some((name) => name.includes(bare(word)));
  const device = deviceNames.find((name) => name.toLowerCase() === word);
  if (device) return { kind: "device", value: device, control: "on" };
  // `onnx` is enough for onnxruntime, and `pytorch` is not too much for torch.
  const isNamed = (name) =>
    name === word ||
    (!isInName &&
      Math.min(name.length, word.length) > 3 &&
      (name.startsWith(word) || word.endsWith(name)));
  const run = runs.find(({ backend }) => isNamed(backend.toLowerCase()));
  if (run) return { kind: "backend", value: run.backend, control: "on" };
  return { kind: isInName ? "fragment" : "text", value: word };
}

/** Joins two words that together name an op, as `log softmax` does. */
function joinOpNames([first, second, ...rest]) {
  if (!second) return first ? [first] : [];
  return bareOpNames.includes(bare(first + second))
    ? joinOpNames([`${first} ${second}`, ...rest])
    : [first, ...joinOpNames([second, ...rest])];
}

/** The words of a search, each with its meaning. A phrase of a cause is taken as one text. */
function searchWords(query) {
  const typed = (query.match(WORD) ?? []).flatMap((word) =>
    targets.some(({ id }) => id === word) ? word.split("/").slice(0, 2) : [word],
  );
  const found = joinOpNames(typed).map((typed) => ({ typed, ...meaningOf(typed.toLowerCase()) }));
  const whole = query.trim().toLowerCase();
  const isPhrase =
    found.length > 1 &&
    found.some(({ kind }) => kind === "text") &&
    causeTexts.some((text) => text.includes(whole));
  return isPhrase ? [{ typed: query, kind: "text", value: whole }] : found;
}

/** A test for a text at the start of a word. Part of an op's name must be a whole word. */
function textPattern({ kind, value }) {
  const parts = value.replace(/^infinit[ey]$/, "inf").split(/[-_\s]+/);
  const escaped = parts.map((part) => part.replace(/[^\w]/g, "\\$&")).join("[-_\\s]*");
  const source = escaped.replace(/(?<=[a-z]{3})s$/, "s?");
  return new RegExp(`(?<![a-z0-9])${source}${kind === "text" ? "" : "s?(?![a-z])"}`, "i");
}

/** What the search reads of a finding. */
function findingText({ cause, symptom, family, message, evidence }) {
  return [cause, symptom, family, family === "layout" ? "strided" : "", message, evidence].join(
    "\n",
  );
}

/** What it reads of a cell beside its findings. */
const cellText = ({ terms, refusal }) => [...terms.flat(), refusal].join("\n");

/** How a word was understood. */
function explanation({ kind, value }) {
  if (kind === "condition") return CONDITIONS.get(value).description;
  if (kind === "dtype") return `dtype ${value.join(" or ")}`;
  if (kind !== "op" && groupNames.includes(value))
    return `“${value}” as an op family or in a finding`;
  if (kind === "fragment") return `“${value}” in a name or a finding`;
  return kind === "text" ? `“${value}” in a finding` : `${kind} ${value}`;
}
