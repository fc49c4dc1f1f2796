// The tables in an op's view: its marks by dtype, and what was claimed and measured.

const MANY_ULPS = 100;

/** A table's head, in which each dtype is a link to the op's findings in that dtype. */
function dtypeHeadings(corner, dtypes) {
  const heading = (dtype) => {
    const isChosen = !address.cell && filter.dtypes.includes(dtype);
    const changes = { ...controlChanges("dtype", dtype), cell: "" };
    return columnHeading(tabLink(`${corner} ${dtype}`, dtype, isChosen, changes));
  };
  return el("thead", {}, el("tr", {}, cornerHeading(corner), dtypes.map(heading)));
}

/** The marks of one op in some targets, with a row for each target and pass. */
function markTable(ops, corner, rowTitle) {
  const hasChoice = Boolean(address.cell) || filter.dtypes.length > 0;
  const isShown = (cell) => isOffered(cell) || (hasChoice && isChosenCell(cell));
  const dtypes = dtypesOf(ops.flatMap((op) => unmixed(op.cells)).filter(isShown));
  if (!dtypes.length) return null;

  const square = (cell) => el("td", {}, cell ? markLink(cell) : gapMark(GAPS.noCell));
  const row = (op, pass) => {
    const cells = dtypes.map((dtype) => unmixedCell(op, pass, dtype));
    return cells.some(Boolean) && tableRow(rowTitle(op, pass), cells.map(square));
  };
  const rows = [...PASS_TITLES.keys()].map((pass) => ops.map((op) => row(op, pass)));
  const attributes = { class: "marks", "aria-label": `${corner} by dtype` };
  return keyboardTable(attributes, dtypeHeadings(corner, dtypes), el("tbody", {}, rows));
}

function measurements(op) {
  const looksFarOff = (cell) => cell.mark.grade === "ok" && Number(cell.worstUlps) > MANY_ULPS;
  const footnote = [
    "The worst error is that of the finite results.",
    op.cells.some(looksFarOff) && [
      " A result that is many ULPs off can be right:",
      " where terms cancel, the bound on its error is that much wider.",
    ],
  ];
  return [
    [...PASS_TITLES.keys()].map((pass) => measurementTable(op, pass)),
    op.cells.some((cell) => cell.worstUlps) && el("p", { class: "footnote" }, footnote),
  ];
}

/** Each row's title, and its content for a cell. A row that is empty for every cell is left out. */
const MEASUREMENT_ROWS = [
  ["claimed", (cell) => cell.mark.grade !== "skip" && (cell.isClaimed ? "yes" : "no")],
  ["measured", (cell) => markLink(cell)],
  ["samples right", (cell) => isJudged(cell) && `${cell.passedCount}/${cell.sampleCount}`],
  [
    "samples not judged",
    (cell) => hasUnjudgedSamples(cell) && `${cell.unjudgedCount}/${cell.sampleCount}`,
  ],
  ["cut short", (cell) => cell.isCutShort && "yes"],
  ["worst error, ULPs", (cell) => isJudged(cell) && cell.worstUlps],
  ["returns", (cell) => hasRun(cell) && cell.outputDtypes],
];

function measurementTable(op, pass) {
  const inPass = unmixed(op.cells).filter((cell) => cell.pass === pass);
  if (!inPass.length) return null;
  if (!inPass.some(isOffered)) return el("p", {}, `The ${pass} pass is refused in every dtype.`);

  // A dtype that one pass takes gets a column in both tables, so that the tables line up.
  const offeredDtypes = dtypesOf(unmixed(op.cells).filter(isOffered));
  const dtypes = dtypesOf(inPass).filter((dtype) => offeredDtypes.includes(dtype));
  const refusedDtypes = dtypesOf(inPass).filter((dtype) => !offeredDtypes.includes(dtype));
  const cells = dtypes.map((dtype) => unmixedCell(op, pass, dtype));
  const rows = MEASUREMENT_ROWS.map(([title, contentOf]) => {
    const contents = cells.map(contentOf);
    return (
      contents.some(Boolean) &&
      tableRow(
        title,
        contents.map((each) => el("td", {}, each)),
      )
    );
  });
  const table = keyboardTable(
    { class: "measurements", "aria-label": `${pass} claims and measurements` },
    dtypeHeadings(PASS_TITLES.get(pass), dtypes),
    el("tbody", {}, rows),
  );
  const footnote = `Refused, and not claimed: ${refusedDtypes.join(", ")}`;
  return [table, refusedDtypes.length > 0 && el("p", { class: "footnote" }, footnote)];
}
