// The keys for searching, going back, and moving in a table.

/** How many rows down and columns to the right each arrow key moves. */
const ARROW_STEPS = new Map([
  ["ArrowUp", [-1, 0]],
  ["ArrowDown", [1, 0]],
  ["ArrowLeft", [0, -1]],
  ["ArrowRight", [0, 1]],
]);

/** Returns whether the page used the key, in which case the browser must not. */
function handleKey(event) {
  const search = byId("search");
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return false;
  if (event.key === "/" && event.target !== search) {
    search.focus();
    search.select();
  } else if (event.key === "Enter" && event.target === search) {
    openSearchedOp();
  } else if (event.key === "Escape" && (address.op || address.q)) {
    navigate(address.op ? listHref() : hrefWith({ q: "" }));
  } else {
    return moveInTable(event);
  }
  return true;
}

/** Opens the op of exactly the name that was typed, or else the first whose name contains it. */
function openSearchedOp() {
  const { opWords, target } = filter;
  const candidates = opsOf(filter.cellsOf(target)).filter((op) =>
    opWords.some((word) => normalize(op.name).includes(word)),
  );
  const op = candidates.find((op) => normalize(op.name) === opWords.join("")) ?? candidates[0];
  if (op) navigate(opHref(op));
}

/** Moves the focus within a `keyboardTable`. Returns whether the key was one that does so. */
function moveInTable({ target, key }) {
  const link = target.closest("[data-arrow-keys] a");
  if (!link) return false;
  const linksInRow = [...link.closest("tr").querySelectorAll("a")];
  let next;
  if (key === "Home") next = linksInRow[0];
  else if (key === "End") next = linksInRow.at(-1);
  else if (ARROW_STEPS.has(key)) next = nextLink(link, ARROW_STEPS.get(key)) ?? link;
  else return false;

  // Only the link that was focused last is a stop for the Tab key.
  for (const stop of link.closest("table").querySelectorAll("a[tabindex='0']")) stop.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
  return true;
}

/** The next link in a direction, past headings and empty squares, or null at the table's edge. */
function nextLink(link, [rowStep, columnStep]) {
  const { rows } = link.closest("table");
  let row = link.closest("tr").rowIndex + rowStep;
  let column = link.closest("td, th").cellIndex + columnStep;
  // A row of headings can have fewer squares, and must not stop a move up or down.
  while (rows[row] && (rowStep !== 0 || rows[row].cells[column])) {
    const found = rows[row].cells[column]?.querySelector("a");
    if (found) return found;
    row += rowStep;
    column += columnStep;
  }
  return null;
}
