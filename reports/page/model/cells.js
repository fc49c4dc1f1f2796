// Questions about cells. A cell is "mixed" if some operand or result has a dtype of its own, as in
// `bf16,params=f32`, and "unmixed" if its signature is a single dtype.

/** Whether the library takes the cell or claims it. Tables leave out dtypes with no such cell. */
const isOffered = (cell) => cell.mark.grade !== "refused" || cell.isClaimed;
const hasRun = (cell) => cell.mark.grade !== "refused" && cell.sampleCount > 0;
const isJudged = (cell) => hasRun(cell) && cell.mark.grade !== "unchecked";
const hasUnjudgedSamples = (cell) => hasRun(cell) && cell.unjudgedCount > 0;

const dtypesOf = (cells) => inDtypeOrder(cells.map((cell) => cell.dtype));

/** The dtypes under which a reader looks for a cell: that of its data, and any such as `q4_k`. */
function searchedDtypes(cell) {
  const ofRoles = cell.roles.map(([, dtype]) => dtype);
  return [cell.dtype, ...ofRoles.filter((dtype) => vocabulary.extraDtypes.includes(dtype))];
}

const opsOf = (cells) => distinct(cells.map((cell) => cell.op));
const inCategory = (cells, category) => cells.filter((cell) => cell.mark.category === category);
const unmixed = (cells) => cells.filter((cell) => !cell.isMixed);

const unmixedCell = (op, pass, dtype) =>
  op.cells.find((cell) => cell.dtype === dtype && cell.pass === pass && !cell.isMixed);

/**
 * Picks the one cell that represents each op in each dtype, for counts and comparisons. That is the
 * unmixed cell. An op that has only mixed cells, such as `cast`, is represented by its worst.
 */
function representativeCells(cells, pass) {
  const worst = (cells) => sortedBy(cells, (cell) => [rank(cell.mark.category)])[0];
  const inPass = cells.filter((cell) => cell.pass === pass);
  return [...groupBy(inPass, (cell) => cell.op)].flatMap(([op, cells]) =>
    op.cells.every((cell) => cell.isMixed)
      ? [...groupBy(cells, (cell) => cell.dtype).values()].map(worst)
      : unmixed(cells),
  );
}

const MAX_CELL_NAMES = 12;

/** Lists the names of some cells, such as `f16, backward/f16`. */
function cellNames(cells) {
  const names = sortedBy(cells, (cell) => [cell.isMixed]).map((cell) => cell.name);
  const rest = names.length > MAX_CELL_NAMES ? ` and ${names.length - MAX_CELL_NAMES} more` : "";
  return names.slice(0, MAX_CELL_NAMES).join(", ") + rest;
}
