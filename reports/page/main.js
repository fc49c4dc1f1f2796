// Draws the view that the address names.

const LIST_VIEWS = { "": overview, grid: gridView, compare: compareView };

function viewContent() {
  if (state.op) return { content: opView() };
  const hasMatches = filter.shownTargets.some((target) => filter.cellsOf(target).length);
  return hasMatches ? LIST_VIEWS[state.view]() : { ops: [], content: nothingMatches() };
}

/** The elements of the present view, and the ops that it lists. */
const buildView = () => ({ ...viewContent(), failures: gateFailures() });

function draw({ ops, failures, content }, unknown) {
  drawHeader();
  fill(byId("unknown"), unknown.map(unknownPart));
  drawControls(ops);
  fill(byId("failures"), failures);
  fill(byId("main"), content);
}

function offerTheme() {
  const root = document.documentElement;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : prefersDark.matches);
  const name = () => fill(byId("theme"), isDark() ? "Light" : "Dark");
  byId("theme").addEventListener("click", () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    name();
  });
  prefersDark.addEventListener("change", name);
  name();
}

function start() {
  offerTheme();
  connectControls();
  byId("skip").addEventListener("click", () => byId("main").focus());
  addEventListener("keydown", (event) => takeKey(event) && event.preventDefault());
  addEventListener("click", followLink);
  addEventListener("popstate", () => show({ isFromBrowser: true }));
  show({ isFromBrowser: true });
}

if (targets.length) start();
else fill(byId("main"), el("p", {}, "There are no results."));
