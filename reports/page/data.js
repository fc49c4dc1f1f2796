// Reads the runs that src/html/data.rs wrote. A target is one device of one run.

const dataOf = (kind) =>
  [...document.querySelectorAll(`script.${kind}`)].map((s) => JSON.parse(s.text));

const [words] = dataOf("words");
/** Most readers come for these, so what touches them comes first. */
const COMMON_DTYPES = ["f16", "bf16", "f32", "f64"];
const NOT_JUDGED = "runs, not judged";
const verdicts = new Map(words.verdicts);
/** Worst first. What was not judged goes before what is right, so that it never hides behind it. */
const verdictNames = [...verdicts.keys()].flatMap((verdict) =>
  verdict === "unchecked" ? [] : verdict === "right" ? ["unchecked", "right"] : [verdict],
);
const verdictLabel = (verdict) => (verdict === "unchecked" ? NOT_JUDGED : verdict);
const rank = (verdict) => verdictNames.indexOf(verdict);
const inDtypeOrder = (dtypes) => {
  const present = new Set(dtypes);
  return words.dtypes.filter((dtype) => present.has(dtype));
};

/** Decodes each entry of a run's pool once, however many cells share it. */
function decoder(pool, decode) {
  const decoded = [];
  return (place) => (decoded[place] ??= decode(pool[place]));
}

function cellReader(pool) {
  const place = decoder(pool, ([pass, dtype, roles]) => {
    const signature = [dtype, ...roles.map((role) => role.join("="))].join(",");
    const name = pass === "forward" ? signature : `${pass}/${signature}`;
    return { pass, dtype, roles, name, isMixed: roles.length > 0 };
  });
  const look = decoder(pool, ([symbol, meaning, verdict, letters]) => ({
    symbol,
    meaning: verdict === "unchecked" ? NOT_JUDGED : meaning,
    verdict,
    letters,
  }));
  const finding = ([kind, samples, ...texts]) => {
    const [status, family, symptom, verdict, isKnown, cause] = pool[kind];
    const [message, smallest, evidence, printed, sample] = texts.map((text) => pool[text]);
    const seen = { message, smallest, evidence, printed, sample, samples };
    return { status, family, symptom, verdict, isKnown, cause: pool[cause], ...seen };
  };
  const facts = decoder(pool, (entry) => {
    if (typeof entry === "string") return { terms: [["skip", entry]], findings: [] };
    const [texts, numbers, terms, findings] = entry;
    const [status, mismatch, ulps, outputs, refusal, errors] = texts.map((text) => pool[text]);
    const [claimed, samples, passed, unjudged, cutShort, isWorstPlotted] = numbers;
    const counts = { claimed, samples, passed, unjudged, cutShort, isWorstPlotted };
    const lists = { terms: terms.map((term) => pool[term]), findings: findings.map(finding) };
    return { status, mismatch, ulps, outputs, refusal, errors, ...counts, ...lists };
  });
  return (op, a, b, c) => {
    const cell = { op, place: place(a), look: look(b), facts: facts(c) };
    cell.defects = defectsOf(cell);
    return cell;
  };
}

/** Each finding of a cell, with the verdict on its cause: the cell's own, or else its worst. */
function defectsOf(cell) {
  const { findings } = cell.facts;
  return findings.map((finding) => {
    const alike = findings.filter(
      (f) => f.cause === finding.cause && f.isKnown === finding.isKnown,
    );
    const [{ verdict }] = sortedBy(alike, (f) => [
      f.verdict !== cell.look.verdict,
      rank(f.verdict),
    ]);
    return { cell, finding, verdict };
  });
}

function readTarget(run, device, readCell) {
  const target = { run, device, id: `${run.backend}/${device.name}`, ops: new Map() };
  for (const [name, group, numbers] of device.ops) {
    const op = { name, group, target, cells: [] };
    for (let i = 0; i < numbers.length; i += 3) {
      op.cells.push(readCell(op, numbers[i], numbers[i + 1], numbers[i + 2]));
    }
    target.ops.set(name, op);
  }
  target.cells = [...target.ops.values()].flatMap((op) => op.cells);
  return target;
}

const runs = dataOf("run");
const targets = runs.flatMap((run) => {
  const readCell = cellReader(run.pool);
  const nothing = { name: "no device", line: "No cell was probed.", answers: [], ops: [] };
  return (run.devices.length ? run.devices : [nothing]).map((device) =>
    readTarget(run, device, readCell),
  );
});

// Two runs of one backend are told apart by their versions, or else by a number.
for (const alike of groupBy(targets, (target) => target.id).values()) {
  const versions = distinct(alike.map(({ run }) => `${run.title} ${!run.part}`));
  alike.forEach((target, place) => {
    const { run, device } = target;
    const number = versions.length < alike.length && place > 0 ? ` (${place + 1})` : "";
    target.library =
      (alike.length > 1 ? run.title : run.backend) + number + (run.part ? " (part)" : "");
    target.label = `${target.library} on ${device.name}`;
    if (place > 0) target.id += `/${place + 1}`;
  });
}

/** The failures of a run, less those that belong to its other devices. */
function failuresOf({ run, device }) {
  const others = run.devices.filter((other) => other !== device);
  return run.failures.filter(
    ([trial]) => !others.some(({ name }) => trial.startsWith(`${name}::`)),
  );
}

const hasFailed = (target) => failuresOf(target).length > 0;
const opNames = distinct(targets.flatMap((target) => [...target.ops.keys()]));
const groupNames = distinct(
  targets.flatMap((target) => [...target.ops.values()].map((op) => op.group)),
).sort();
const isOffered = (cell) => cell.look.verdict !== "refused" || Boolean(cell.facts.claimed);
const hasPlain = (op) => op.cells.some((cell) => !cell.place.isMixed);
const hasRun = (cell) => cell.look.verdict !== "refused" && cell.facts.samples > 0;
const dtypesOf = (cells) => inDtypeOrder(cells.map((cell) => cell.place.dtype));
const opsOf = (cells) => distinct(cells.map((cell) => cell.op));
const withVerdict = (cells, verdict) => cells.filter((cell) => cell.look.verdict === verdict);
const plainCell = (op, pass, dtype) =>
  op?.cells.find(({ place }) => place.dtype === dtype && place.pass === pass && !place.isMixed);

/** The cell that stands for each op in each dtype: its plain one or, as of `cast`, the worst. */
function mainCells(cells, pass) {
  const inPass = cells.filter((cell) => cell.place.pass === pass);
  return [...groupBy(inPass, (cell) => cell.op)].flatMap(([op, cells]) =>
    hasPlain(op)
      ? cells.filter((cell) => !cell.place.isMixed)
      : [...groupBy(cells, (cell) => cell.place.dtype).values()].map(
          (cells) => sortedBy(cells, (cell) => [rank(cell.look.verdict)])[0],
        ),
  );
}
