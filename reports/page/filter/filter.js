// Decides which targets, cells and defects the search and the controls let through.
//
// Words of one kind are alternatives, and override the control of that kind. A cell must satisfy
// every kind.

/** The filter of the current address, as `buildFilter` makes it. */
let filter = null;

/** An empty list of values allows any value. */
const allows = (values, value) => !values.length || values.includes(value);
const isInDtypes = (dtypes, cell) =>
  !dtypes.length || searchedDtypes(cell).some((dtype) => dtypes.includes(dtype));

function buildFilter() {
  const words = parseSearch(address.q);
  const wordsOf = (...kinds) => words.filter(({ kind }) => kinds.includes(kind));
  const valuesOf = (kind, controlValue) => {
    const searched = distinct(wordsOf(kind).flatMap(({ value }) => value));
    return searched.length ? searched : [controlValue].flat().filter(Boolean);
  };

  const dtypes = inDtypeOrder(valuesOf("dtype", dtypesNamed(address.dtype)));
  const passes = valuesOf("pass", address.pass);
  const pass = passes.length === 1 ? passes[0] : "";
  const statusKeys = valuesOf("status", address.status);
  const status = combineStatusOptions(statusKeys);
  const textWords = wordsOf("opFragment", "text");
  const text = textFilter(wordsOf("op"), textWords);

  const matchesDefect = (defect) => status.matchesDefect(defect) && text.matchesDefect(defect);
  const matchesInAnyDtype = (cell) =>
    text.matchesOp(cell.op) &&
    (!address.group || cell.op.group === address.group) &&
    (!pass || cell.pass === pass) &&
    (!address.mismatches || Boolean(cell.mismatch)) &&
    status.matchesCell(cell) &&
    (text.matchesCell(cell) || cell.defects.some(matchesDefect));
  const matchesCell = (cell) => isInDtypes(dtypes, cell) && matchesInAnyDtype(cell);

  const allowedTargets = targets.filter(
    ({ run, device }) =>
      allows(valuesOf("backend"), run.backend) && allows(valuesOf("device"), device.name),
  );
  const target = chooseTarget(allowedTargets);
  const isComparing = address.view === "compare" && !address.op;
  return {
    words,
    dtypes,
    /** The one pass to show, or "" for both. */
    pass,
    statusKeys,
    /** The normalized search words that are an op's name or a part of one. */
    opWords: wordsOf("op", "opFragment").map(({ value }) => normalize(value)),
    /** The chosen target. Every view but "Side by side" shows this one alone. */
    target,
    shownTargets: allowedTargets.filter((each) => isComparing || each === target),
    isComparing,
    isSet: FILTER_KEYS.some((key) => address[key]),
    /** Whether cells are picked by what was measured, and not only by their op, dtype and pass. */
    picksByOutcome: statusKeys.length > 0 || textWords.length > 0 || Boolean(address.mismatches),
    matchesName: text.matchesName,
    matchesDefect,
    matchesInAnyDtype,
    matchesCell,
    cellsOf: (target) => target.cells.filter(matchesCell),
  };
}

/**
 * The part of the filter that compares text. An op's name must contain one of `opWords`. Each of
 * `textWords` must be in the op's name or group, or else in a finding or in the cell's notes.
 */
function textFilter(opWords, textWords) {
  const isInName = (word, name) => normalize(name).includes(normalize(word.value));
  const hasOpWord = (name) => !opWords.length || opWords.some((word) => isInName(word, name));

  const words = textWords.map((word) => ({ ...word, pattern: patternOf(word) }));
  const wordsBeyondName = ({ name, group }) =>
    words.filter(
      (word) => word.value !== group && !(word.kind === "opFragment" && isInName(word, name)),
    );
  // For each op that matches, the words that its cells still have to contain.
  const remainingWords = new Map(
    allOps.filter((op) => hasOpWord(op.name)).map((op) => [op, wordsBeyondName(op)]),
  );
  const hasRemainingWords = (op, getText) =>
    remainingWords.get(op).every(({ pattern }) => pattern.test(getText()));

  return {
    matchesName: (name) => hasOpWord(name) && !wordsBeyondName({ name }).length,
    matchesOp: (op) => remainingWords.has(op),
    matchesCell: (cell) => hasRemainingWords(cell.op, () => searchableCellText(cell)),
    matchesDefect: ({ cell, finding }) =>
      hasRemainingWords(cell.op, () => searchableFindingText(finding)),
  };
}

/**
 * The target that the address names, unless the search rules it out. Otherwise it is the first
 * allowed target that failed the gate, or just the first.
 */
function chooseTarget(allowedTargets) {
  const candidates = allowedTargets.length ? allowedTargets : targets;
  const addressed = targets.find((target) => target.id === address.on);
  if (addressed && (address.op || candidates.includes(addressed))) return addressed;
  return candidates.find(hasFailed) ?? candidates[0];
}

/** In an op's view, whether a cell is among those whose findings the reader asked for. */
const isChosenCell = (cell) =>
  address.cell ? cell.name === address.cell : isInDtypes(filter.dtypes, cell);
