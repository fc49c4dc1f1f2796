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

/** Opens the op of exactly the name that was typed, or else the first whose name has it. */
function openFound() {
  const typed = filter.names.join("");
  const ops = opsOf(filter.cellsOf(filter.target));
  const named = ops.filter((op) => filter.names.some((name) => bare(op.name).includes(name)));
  const op = named.find((op) => bare(op.name) === typed) ?? named[0];
  if (op) go(opHref(op));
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
    go(state.op ? listAddress() : href({ q: "" }));
  } else {
    return moveInGrid(event);
  }
  return true;
}
