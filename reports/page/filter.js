// Which cells and defects the search and the controls let through.

/** The filter of the present address. */
let filter = null;

/** Words of one kind are alternatives, and take the place of their control. All kinds must hold. */
function currentFilter() {
  const searched = searchWords(state.q);
  const ofKind = (...kinds) => searched.filter(({ kind }) => kinds.includes(kind));
  const valuesOf = (kind, otherwise) =>
    ofKind(kind).length
      ? distinct(ofKind(kind).flatMap(({ value }) => value))
      : [otherwise].flat().filter(Boolean);
  const allows = (values, value) => !values.length || values.includes(value);

  const dtypes = inDtypeOrder(valuesOf("dtype", dtypesNamed(state.dtype)));
  const passes = valuesOf("pass", state.pass);
  const pass = passes.length === 1 ? passes[0] : "";
  const statuses = valuesOf("condition", state.status);
  const meets = conditionTest(statuses);

  const opWords = ofKind("op").map(({ value }) => bare(value));
  const hasOpWord = (name) => !opWords.length || opWords.some((word) => bare(name).includes(word));
  const texts = ofKind("fragment", "text").map((word) => ({ ...word, pattern: textPattern(word) }));
  /** The texts that an op's name and family do not already answer. */
  const unanswered = ({ name, group }) =>
    texts.filter(
      ({ kind, value }) =>
        value !== group && !(kind === "fragment" && bare(name).includes(bare(value))),
    );
  const hasAll = (texts, text) => texts.every(({ pattern }) => pattern.test(text));

  const soughtIn = new Map();
  for (const op of targets.flatMap((target) => [...target.ops.values()])) {
    if (hasOpWord(op.name) && (!state.group || op.group === state.group))
      soughtIn.set(op, unanswered(op));
  }
  const defect = (each) =>
    meets("defect", each) && hasAll(soughtIn.get(each.cell.op), findingText(each.finding));
  const inAnyDtype = (cell) => {
    const sought = soughtIn.get(cell.op);
    return (
      Boolean(sought) &&
      (!pass || cell.place.pass === pass) &&
      (!state.mismatches || Boolean(cell.facts.mismatch)) &&
      meets("cell", cell) &&
      (!sought.length || cell.defects.some(defect) || hasAll(sought, cellText(cell.facts)))
    );
  };
  const cell = (cell) => allows(dtypes, cell.place.dtype) && inAnyDtype(cell);

  const named = targets.filter(
    ({ run, device }) =>
      allows(valuesOf("backend"), run.backend) && allows(valuesOf("device"), device.name),
  );
  const target = chosenTarget(named);
  const isComparing = state.view === "compare" && !state.op;
  return {
    searched,
    dtypes,
    pass,
    statuses,
    names: ofKind("op", "fragment").map(({ value }) => bare(value)),
    /** The targets that the search allows, the one that is chosen, and those that the view shows. */
    targets: named,
    target,
    shownTargets: named.filter((each) => isComparing || each === target),
    isComparing,
    isSet: FILTERS.some((key) => state[key]),
    /** Whether it picks among the cells of one op and dtype. */
    isSelective: statuses.length + texts.length > 0 || Boolean(state.mismatches),
    hasName: (name) => hasOpWord(name) && !unanswered({ name }).length,
    defect,
    inAnyDtype,
    cell,
    cellsOf: (target) => target.cells.filter(cell),
  };
}

/** The target that the address names, or else the first to fail the gate among those searched. */
function chosenTarget(searched) {
  const addressed = targets.find((target) => target.id === state.on);
  const holds = state.op || !searched.length || searched.includes(addressed);
  if (addressed && holds) return addressed;
  const candidates = searched.length ? searched : targets;
  return candidates.find(hasFailed) ?? candidates[0];
}
