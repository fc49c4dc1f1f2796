// The "Side by side" view: every target in one table.

const USUAL_DTYPES = ["f16", "bf16", "f32"];

/** The dtypes that are compared if the reader has chosen none. */
function defaultComparedDtypes() {
  const offered = dtypesOf(filter.shownTargets.flatMap((target) => target.cells.filter(isOffered)));
  const usual = offered.filter((dtype) => USUAL_DTYPES.includes(dtype));
  return usual.length ? usual : offered.slice(-USUAL_DTYPES.length);
}

function compareView() {
  const { shownTargets } = filter;
  const pass = filter.pass || "forward";
  const dtypes = filter.dtypes.length ? filter.dtypes : defaultComparedDtypes();

  /** The cell of an op's namesake in a target, or undefined. */
  const cellAt = (op, dtype, target) => {
    const cells = target.ops.get(op.name)?.cells.filter((cell) => cell.dtype === dtype);
    return representativeCells(cells ?? [], pass)[0];
  };
  const cellsInDtype = (op, dtype) =>
    shownTargets.map((target) => cellAt(op, dtype, target)).filter(Boolean);
  const cellsInRow = (op) => dtypes.flatMap((dtype) => cellsInDtype(op, dtype));
  const marksDiffer = (cells) => distinct(cells.map((cell) => markText(cell.mark))).length > 1;
  const targetsDiffer = (op) => dtypes.some((dtype) => marksDiffer(cellsInDtype(op, dtype)));

  const matchingOps = opsOf(shownTargets.flatMap(filter.cellsOf));
  const onePerName = [...new Map(matchingOps.map((op) => [op.name, op])).values()];
  const inTable = onePerName.filter((op) => cellsInRow(op).some(filter.matchesCell));
  const ops = inTable.filter((op) => !address.differ || targetsDiffer(op));
  const gaps = ops.flatMap((op) => shownTargets.map((target) => gapOf(target, op.name)));
  const content = [
    el("h2", {}, `${PASS_TITLES.get(pass)} in ${dtypes.join(", ")}`),
    el(
      "p",
      { class: "muted" },
      unlistedOpsSentence(onePerName.length - inTable.length),
      differLink(),
    ),
    ops.length > 0 && [legend(ops.flatMap(cellsInRow), gaps), comparisonTable(ops, dtypes, cellAt)],
  ];
  return { listedOps: ops, content };
}

function unlistedOpsSentence(opCount) {
  const where = "only in another dtype, pass or mixed signature";
  return opCount > 0 && `Not listed: ${count(opCount, "op")} with matches ${where}. `;
}

function differLink() {
  const text = address.differ ? "Show all ops" : "Show only the ops that differ";
  return tabLink("differ", text, false, { differ: !address.differ && "1" });
}

/** A block of columns for each dtype, with a column for each target. */
function comparisonTable(ops, dtypes, cellAt) {
  const { shownTargets } = filter;
  const columns = dtypes.flatMap((dtype) =>
    shownTargets.map((target, index) => {
      return { dtype, target, attributes: { class: index === 0 && "gap-before" } };
    }),
  );
  const buildHeadings = () =>
    columns.map(({ target, attributes }) =>
      columnHeading(`${target.library}\n${target.device.name}`, attributes),
    );
  const buildSquares = (op) =>
    columns.map(({ dtype, target, attributes }) => {
      const cell = cellAt(op, dtype, target);
      if (!cell) return el("td", attributes, gapMark(gapOf(target, op.name)));
      return el("td", attributes, markLink(cell, { isDimmed: !filter.matchesCell(cell) }));
    });

  const bodies = opGroupBodies(ops, buildHeadings, buildSquares);
  const block = { scope: "colgroup", colspan: shownTargets.length, class: "gap-before" };
  for (const body of bodies) {
    const headings = dtypes.map((dtype) => el("th", block, dtype));
    body.prepend(el("tr", { class: "dtype-headings" }, cornerHeading(), headings));
  }
  return keyboardTable({ class: "grid compare", "aria-label": "Ops by backend" }, bodies);
}
