// The Grid view: one target's ops by dtype, for each pass.

function gridView() {
  const { target } = filter;
  const cells = filter.cellsOf(target);
  const ops = opsOf(cells);
  // A search for refused cells must show them, even in a dtype that every op refuses.
  const searchedCells = filter.picksByOutcome ? cells : [];
  const offeredDtypes = dtypesOf([...target.cells.filter(isOffered), ...searchedCells]);
  const dtypes = filter.dtypes.length ? filter.dtypes : offeredDtypes;
  const refusedDtypes = dtypesOf(target.cells).filter((dtype) => !offeredDtypes.includes(dtype));
  const shownCells = ops.flatMap((op) => op.cells.filter((cell) => dtypes.includes(cell.dtype)));
  const footnote = `No column is shown for what every op refuses: ${refusedDtypes.join(", ")}.`;
  const content = [
    legend(shownCells, [GAPS.noCell]),
    [...PASS_TITLES.keys()].map((pass) => passGrids(cells, pass, dtypes)),
    !filter.dtypes.length && refusedDtypes.length > 0 && el("p", { class: "muted" }, footnote),
    notCovered(target),
  ];
  return { listedOps: ops, content };
}

/** The grid of one pass, followed by the tables of its casts and of its quantized ops. */
function passGrids(cells, pass, dtypes) {
  const ops = opsOf(cells.filter((cell) => cell.pass === pass));
  if (!ops.length) return null;
  const title = PASS_TITLES.get(pass);
  const cast = ops.find((op) => op.name === "cast");
  const castCells = cast?.cells.filter((cell) => cell.pass === pass && isInDtypes(dtypes, cell));
  const isDimmed = (cell) => !filter.matchesCell(cell);
  return [
    el("h2", {}, title),
    opGrid(ops, pass, dtypes),
    cast && [el("h3", {}, `${title} casts`), mixedTables(castCells, isDimmed)],
    ops
      .filter((op) => op.group === "quantized")
      .map((op) => [el("h3", {}, op.name), mixedTables(op.cells, isDimmed)]),
  ];
}

/** A column for each dtype, and a last one for the worst of each op's mixed signatures. */
function opGrid(ops, pass, dtypes) {
  const worstMixed = new Map(ops.map((op) => [op, worstMixedCell(op, pass)]));
  const hasMixedColumn = [...worstMixed.values()].some(Boolean);
  const mixedHeading = { class: "gap-before", title: "The worst of the op's mixed signatures" };
  const buildHeadings = () => [
    dtypes.map((dtype) => columnHeading(dtype)),
    hasMixedColumn && columnHeading("mixed", mixedHeading),
  ];
  const mark = (cell) =>
    cell ? markLink(cell, { isDimmed: !filter.matchesCell(cell) }) : gapMark(GAPS.noCell);
  const buildSquares = (op) => [
    dtypes.map((dtype) => el("td", {}, mark(unmixedCell(op, pass, dtype)))),
    hasMixedColumn && el("td", { class: "gap-before" }, mark(worstMixed.get(op))),
  ];
  const attributes = { class: "grid", "aria-label": `${pass} ops by dtype` };
  return keyboardTable(attributes, opGroupBodies(ops, buildHeadings, buildSquares));
}

/** A cell that differs from its claim counts as the worst, since it fails the gate. */
function worstMixedCell(op, pass) {
  const mixed = op.cells.filter(
    (cell) => cell.isMixed && cell.pass === pass && filter.matchesCell(cell),
  );
  return sortedBy(mixed, (cell) => [!cell.mismatch, rank(cell.mark.category)])[0];
}
