// The tables of marks that several views share.

const cornerHeading = (text) => el("th", { class: "corner" }, text);
const columnHeading = (content, attributes = {}) =>
  el("th", { scope: "col", ...attributes }, content);
const tableRow = (heading, squares) => el("tr", {}, el("th", { scope: "row" }, heading), squares);

/** A table that is one stop for the Tab key. keyboard.js lets the arrow keys move within it. */
function keyboardTable(attributes, ...children) {
  const table = el("table", { ...attributes, "data-arrow-keys": "" }, children);
  table.querySelectorAll("a").forEach((link, index) => (link.tabIndex = index ? -1 : 0));
  return el("div", { class: "scroll" }, table);
}

/** A `tbody` for each group of ops. Each repeats the column headings, since the table is long. */
function opGroupBodies(ops, buildHeadings, buildSquares) {
  const groups = groupBy(
    sortedBy(ops, (op) => [op.group, op.name]),
    (op) => op.group,
  );
  return [...groups].map(([group, ops]) =>
    el(
      "tbody",
      {},
      el("tr", { class: "op-group" }, columnHeading(group, { class: "corner" }), buildHeadings()),
      ops.map((op) => tableRow(opLink(op), buildSquares(op))),
    ),
  );
}

const roleNames = (cell) => cell.roles.map(([role]) => role).join(" + ");
const roleDtypes = (cell) => cell.roles.map(([, dtype]) => dtype).join(" + ");

/** Tables of one op's mixed cells: one table for each pass and each set of roles that varies. */
function mixedTables(cells, isDimmed = () => false) {
  const mixed = cells.filter((cell) => cell.isMixed);
  const groups = groupBy(mixed, (cell) => `${cell.pass} ${roleNames(cell)}`);
  const tables = [...groups.values()].map((cells) => mixedTable(cells, isDimmed));
  return el("div", { class: "wrapping-row" }, tables);
}

/** A row for each dtype of the data, and a column for each dtype of the roles. */
function mixedTable(cells, isDimmed) {
  const [{ pass, op }] = cells;
  const roles = roleNames(cells[0]);
  const offered = cells.filter(isOffered);
  if (!offered.length) {
    return el("p", { class: "muted" }, `Every ${pass} signature that varies ${roles} is refused.`);
  }
  const dtypeOrder = (cell) => cell.roles.map(([, dtype]) => vocabulary.dtypes.indexOf(dtype));
  const columns = distinct(sortedBy(offered, dtypeOrder).map(roleDtypes));
  const bySquare = new Map(cells.map((cell) => [`${cell.dtype} ${roleDtypes(cell)}`, cell]));

  // If the library promotes some pair of dtypes, each square also names the dtype of its result.
  const isPromoted = (cell) => cell.outputDtypes && cell.outputDtypes !== cell.dtype;
  const showsOutputs = op.name !== "cast" && offered.some(isPromoted);
  const square = (cell) => {
    if (!cell) return el("td", {});
    const output = showsOutputs && cell.outputDtypes ? ` ${cell.outputDtypes}` : "";
    const text = markText(cell.mark) + output;
    return el("td", {}, markLink(cell, { isDimmed: isDimmed(cell), text }));
  };
  const row = (dtype) =>
    tableRow(
      dtype,
      columns.map((column) => square(bySquare.get(`${dtype} ${column}`))),
    );
  const caption = [
    pass === "backward" && "gradients, ",
    `data ↓ ${roles} →`,
    showsOutputs && ", with the dtype that came back",
  ];
  return keyboardTable(
    { class: "grid mixed" },
    el("caption", {}, caption),
    el(
      "thead",
      {},
      el(
        "tr",
        {},
        cornerHeading(),
        columns.map((name) => columnHeading(name)),
      ),
    ),
    el("tbody", {}, dtypesOf(offered).map(row)),
  );
}
