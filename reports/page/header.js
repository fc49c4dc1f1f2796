// What stands above every view: the title, the backends, the circumstances of the run, the views.

function drawHeader() {
  const { target, isComparing } = filter;
  const title = isComparing
    ? distinct(runs.map((run) => run.backend)).join(", ")
    : target.run.title;
  fill(byId("title"), title);
  document.title = `${state.op ? `${state.op} in ` : ""}${title}: measured dtype support`;
  document.body.classList.toggle("has-op", Boolean(state.op));

  byId("targets").hidden = targets.length < 2 || isComparing;
  fill(
    byId("targets"),
    targets.map((each) =>
      tab(
        each.id,
        [each.label, hasFailed(each) && el("b", {}, " ✗ gate failed")],
        each === target,
        choice("on", each.id),
      ),
    ),
  );
  fill(
    byId("about"),
    dataOf("unreadable").map((error) => notice("risky", "A file is left out.", error)),
    circumstances(isComparing ? targets : [target]),
  );
  fill(
    byId("views"),
    [...VIEWS].map(([view, text]) =>
      tab(text, text, !state.op && view === state.view, { view, op: "", cell: "" }),
    ),
  );
}

/** What a reader must know of some targets. The rest is folded where room is short. */
function circumstances(shown) {
  const name = (target) => shown.length > 1 && `${target.run.title}. `;
  const lines = (target) => {
    const { run, device } = target;
    const gate = hasFailed(target)
      ? "The gate failed."
      : target.cells.some((cell) => cell.facts.status)
        ? "No trial failed the gate, which lets known defects pass."
        : "Nothing was checked.";
    return [
      el(
        "p",
        {},
        name(target),
        el(device.software ? "b" : "span", {}, device.line),
        ` Run with ${run.setting}. ${gate}`,
      ),
      shown.length === 1 &&
        run.absent.length > 0 &&
        el("p", {}, run.absent.map((line) => clip(line, 200)).join(" · ")),
    ];
  };
  const summary = [
    shown.length > 1 ? "About these runs" : "About this run",
    shown.some(({ device }) => device.software) && el("b", {}, " · on a software device"),
  ];
  const partOf = (target) =>
    target.run.part && notice("imprecise", [name(target), target.run.part[0]], target.run.part[1]);
  return [
    shown.map(partOf),
    wideScreen.matches && !state.op
      ? shown.map(lines)
      : lazyDetails({}, summary, () => shown.map(lines)),
  ];
}
