// Draws the view that the address names, and keeps the address in step with the controls.

function currentView(target, filter) {
  if (state.op) return opView(target);
  if (state.view === "compare") return compareView(filter);
  return state.view === "grid" ? gridView(target, filter) : overview(target, filter);
}

/** Where the reader was in each list of ops, for when they come back from one. */
const visits = new Map();

function draw() {
  const [before, focused] = [state, document.activeElement];
  if (!before.op && before.view !== undefined) {
    visits.set(href({}), { scroll: scrollY, link: focused.getAttribute("href") });
  }
  readState();
  const [target, filter] = [currentTarget(), currentFilter()];
  drawHeader(target);
  drawFailures(target, filter);
  drawFilters(target, filter);
  fill(byId("main"), currentView(target, filter));

  const link = (attribute, value) =>
    value
      ? [...document.querySelectorAll("a")].find((a) => a.getAttribute(attribute) === value)
      : null;
  const isTyping = focused === byId("search") && !state.op;
  if (before.view === undefined || isTyping) return;
  if (before.op !== state.op) {
    const visit = state.op ? null : visits.get(href({}));
    (link("href", visit?.link) ?? byId("main")).focus({ preventScroll: true });
    scrollTo(0, visit?.scroll ?? 0);
  } else if (!focused.isConnected) {
    const twin =
      link("data-key", focused.dataset.key) ?? link("href", focused.getAttribute("href"));
    (twin ?? byId("main")).focus({ preventScroll: true });
    if (state.cell && state.cell !== before.cell)
      byId("findings")?.scrollIntoView({ block: "nearest" });
  }
}

/** A control changes the address without adding to the history. */
function follow(id, event, changesOf) {
  byId(id).addEventListener(event, ({ target: control }) => {
    history.replaceState(null, "", href(changesOf(control)));
    draw();
  });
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
  fillChoices();
  offerTheme();
  follow("search", "input", ({ value }) => ({ q: value, op: "", cell: "" }));
  follow("mismatches", "change", ({ checked }) => ({ mismatches: checked ? "1" : "" }));
  for (const key of ["group", "status", "pass"])
    follow(key, "change", ({ value }) => ({ [key]: value }));
  byId("skip").addEventListener("click", () => byId("main").focus());
  addEventListener("keydown", (event) => takeKey(event) && event.preventDefault());
  addEventListener("hashchange", draw);
  history.scrollRestoration = "manual";
  draw();
}

if (targets.length) start();
else fill(byId("main"), el("p", {}, "There are no results."));
