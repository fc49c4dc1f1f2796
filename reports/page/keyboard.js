// Keys: searching, going back, and moving in a grid.

const STEPS = new Map([
  ["ArrowUp", [-1, 0]],
  ["ArrowDown", [1, 0]],
  ["ArrowLeft", [0, -1]],
  ["ArrowRight", [0, 1]],
]);

/** The next link in a direction, past headings and empty places. */
function neighbour(link, [down, right]) {
  const { rows } = link.closest("table");
  let [row, column] = [link.closest("tr").rowIndex, link.closest("td, th").cellIndex];
  while (
    rows[(row += down)] &&
    (column += right) >= 0 &&
    (down || column < rows[row].cells.length)
  ) {
    const found = rows[row].cells[column]?.querySelector("a");
    if (found) return found;
  }
  return null;
}

function moveInGrid(event) {
  const link = event.target.closest("[data-grid] a");
  if (!link) return false;
  const inRow = [...link.closest("tr").querySelectorAll("a")];
  const ends = new Map([
    ["Home", inRow[0]],
    ["End", inRow.at(-1)],
  ]);
  if (!STEPS.has(event.key) && !ends.has(event.key)) return false;
  const next = ends.get(event.key) ?? neighbour(link, STEPS.get(event.key)) ?? link;
  for (const stop of link.closest("table").querySelectorAll("a[tabindex='0']")) stop.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
  return true;
}

/** Opens the op of exactly that name, or else the first that the search finds. */
function openFound() {
  const ops = opsOf(currentTarget(), currentFilter());
  const { names, dtypes } = searchTerms();
  const op = ops.find((op) => names.includes(op.name.toLowerCase())) ?? ops[0];
  if (op && names.length)
    location.hash = href({ op: op.name, cell: "", dtype: dtypes[0] ?? state.dtype });
}

/** Returns whether the key was taken. */
function takeKey(event) {
  const search = byId("search");
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return false;
  if (event.key === "/" && event.target !== search) {
    search.focus();
    search.select();
  } else if (event.key === "Enter" && event.target === search) {
    openFound();
  } else if (event.key === "Escape" && (state.op || state.q)) {
    location.hash = href(state.op ? { op: "", cell: "" } : { q: "" });
  } else {
    return moveInGrid(event);
  }
  return true;
}
