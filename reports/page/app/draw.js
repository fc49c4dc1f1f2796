// Builds the view that the address names, and puts it on the page.

const LIST_VIEWS = { "": overview, grid: gridView, compare: compareView };

/** Returns the view's elements, in `content` and `failures`, and the ops that it lists. */
function buildView() {
  const failures = gateFailures();
  if (address.op) return { failures, content: opView(), listedOps: [] };
  const hasMatches = filter.shownTargets.some((target) => target.cells.some(filter.matchesCell));
  if (!hasMatches) return { failures, content: noMatchesView(), listedOps: [] };
  return { failures, ...LIST_VIEWS[address.view]() };
}

function draw(view, ignoredKeys) {
  drawHeader();
  setChildren(byId("ignored-keys"), ignoredKeys.map(ignoredKeyNotice));
  drawControls(view.listedOps);
  setChildren(byId("failures"), view.failures);
  setChildren(byId("main"), view.content);
  scrollChoicesIntoView();
}

/** The containers of the tables in the current view. They scroll sideways. */
const tableScrollers = () => [...byId("main").querySelectorAll(".scroll")];

/** Scrolls each row or table that is wider than the screen to the item that is chosen in it. */
function scrollChoicesIntoView() {
  for (const scroller of [byId("targets"), byId("dtypes"), ...tableScrollers()]) {
    const chosen = scroller.querySelector("[aria-current]")?.getBoundingClientRect();
    const visible = scroller.getBoundingClientRect();
    if (chosen && (chosen.left < visible.left || chosen.right > visible.right)) {
      scroller.scrollLeft += chosen.right - visible.right + visible.width / 4;
    }
  }
}
