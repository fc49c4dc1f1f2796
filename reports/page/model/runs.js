// Decodes the runs that src/formats/html/run.rs and cell.rs wrote into the page.
//
// A run is one result file. A target is one device of one run, such as candle on cpu. A target has
// ops, an op has cells, and a cell has findings.

/** Returns a function that decodes the pool's entry at an index, and remembers the result. */
function cachedDecoder(pool, decode) {
  const cache = [];
  return (index) => (cache[index] ??= decode(pool[index], pool));
}

/** `name` is the cell's name as `OPINFO_SAMPLE` has it, such as `backward/bf16,params=f32`. */
function decodeSignature([pass, dtype, roles]) {
  const signature = [dtype, ...roles.map((role) => role.join("="))].join(",");
  const name = pass === "forward" ? signature : `${pass}/${signature}`;
  return { pass, dtype, roles, name, isMixed: roles.length > 0 };
}

function decodeFinding([kind, sampleCount, ...texts], pool) {
  const [status, family, symptom, effect, grade, sign, isKnown, cause] = pool[kind];
  const [message, smallestInput, evidence, printed, firstSample] = texts.map((i) => pool[i]);
  const { category } = makeMark(grade, sign);
  const what = { status, family, symptom, effect, category, isKnown, cause: pool[cause] };
  return { ...what, message, smallestInput, evidence, printed, firstSample, sampleCount };
}

/** Decodes what was measured of a cell. The entry of a skipped cell is only the reason, as text. */
function decodeOutcome(entry, pool) {
  if (typeof entry === "string") {
    const [notes, description] = [[{ topic: "skip", text: entry }], vocabulary.skip.meaning];
    return { mark: makeMark("skip", ""), description, notes, findings: [] };
  }
  const [markIndex, texts, numbers, notes, findings] = entry;
  const [grade, sign, description, requirements] = pool[markIndex];
  const [status, mismatch, worstUlps, outputDtypes, refusal, plotPoints] = texts.map(
    (i) => pool[i],
  );
  const [sampleCount, passedCount, unjudgedCount, ...flags] = numbers;
  const [isClaimed, isCutShort, isWorstPlotted] = flags.map(Boolean);
  return {
    mark: makeMark(grade, sign),
    description,
    requirements,
    status,
    mismatch,
    worstUlps,
    outputDtypes,
    refusal,
    plotPoints,
    sampleCount,
    passedCount,
    unjudgedCount,
    isClaimed,
    isCutShort,
    isWorstPlotted,
    notes: notes.map((i) => pool[i]),
    findings: findings.map((finding) => decodeFinding(finding, pool)),
  };
}

/**
 * Pairs each finding of a cell with that cell. Findings that share a cause are listed together, so
 * each defect takes the worst category among them.
 */
function defectsOf(cell) {
  return cell.findings.map((finding) => {
    const sameCause = cell.findings.filter(
      (other) => other.cause === finding.cause && other.isKnown === finding.isKnown,
    );
    const [worst] = sortedBy(sameCause, (other) => [rank(other.category)]);
    return { cell, finding, category: worst.category };
  });
}

/** The targets of a run. A run without cells gets one empty target, so that it can be shown. */
function decodeTargets(run) {
  const signatureAt = cachedDecoder(run.pool, decodeSignature);
  const outcomeAt = cachedDecoder(run.pool, decodeOutcome);
  const decodeOp = (target, [name, group, indices]) => {
    const op = { name, group, target, cells: [] };
    for (let i = 0; i < indices.length; i += 2) {
      const cell = { ...outcomeAt(indices[i + 1]), ...signatureAt(indices[i]), op };
      cell.defects = defectsOf(cell);
      op.cells.push(cell);
    }
    return op;
  };
  const noDevice = {
    name: "no device",
    description: "No cell was probed.",
    contradictions: [],
    ops: [],
  };
  return (run.devices.length ? run.devices : [noDevice]).map((device) => {
    const target = { run, device, id: `${run.backend}/${device.name}` };
    const ops = device.ops.map((entry) => decodeOp(target, entry));
    target.ops = new Map(ops.map((op) => [op.name, op]));
    target.cells = ops.flatMap((op) => op.cells);
    return target;
  });
}

/**
 * Gives each target its `library` and `label`, and makes its `id` unique. Two runs of one backend
 * are told apart by their versions, or else by a number.
 */
function nameTargets(targets) {
  for (const namesakes of groupBy(targets, (target) => target.id).values()) {
    const versions = distinct(namesakes.map(({ run }) => `${run.title} ${Boolean(run.part)}`));
    namesakes.forEach((target, index) => {
      const { run, device } = target;
      const name = namesakes.length > 1 ? run.title : run.backend;
      const number = versions.length < namesakes.length && index > 0 ? ` (${index + 1})` : "";
      target.library = name + number + (run.part ? " (part)" : "");
      target.label = `${target.library} on ${device.name}`;
      if (index > 0) target.id += `/${index + 1}`;
    });
  }
}

const runs = embeddedJson("run").map(([pool, run]) => ({ ...run, pool }));
const targets = runs.flatMap(decodeTargets);
nameTargets(targets);

const allOps = targets.flatMap((target) => [...target.ops.values()]);
const opNames = distinct(allOps.map((op) => op.name));
const groupNames = distinct(allOps.map((op) => op.group)).sort();

/** The gate's failures in a target's run, apart from those that belong to another device. */
function failuresOf({ run, device }) {
  const otherDevices = run.devices.filter((other) => other !== device);
  return run.failures.filter(
    ({ trial }) => !otherDevices.some(({ name }) => trial.startsWith(`${name}::`)),
  );
}

const hasFailed = (target) => failuresOf(target).length > 0;
