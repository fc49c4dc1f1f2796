// The header above every view: the title, the targets, facts about the run, and the view's tabs.

function drawHeader() {
  const { target, isComparing } = filter;
  const backends = distinct(runs.map((run) => run.backend));
  const title = isComparing ? backends.join(", ") : target.run.title;
  setChildren(byId("title"), title);
  document.title = `${address.op ? `${address.op} in ` : ""}${title}: measured dtype support`;
  document.body.classList.toggle("has-op", Boolean(address.op));

  byId("targets").hidden = targets.length < 2 || isComparing;
  setChildren(byId("targets"), targets.map(targetTab));
  setChildren(
    byId("about"),
    embeddedJson("unreadable").map((error) => notice("error", "A file is left out.", error)),
    aboutTargets(isComparing ? targets : [target]),
  );
  setChildren(byId("views"), [...VIEW_TITLES].map(viewTab));
}

function targetTab(target) {
  const content = [target.label, hasFailed(target) && el("b", {}, " ✗ gate failed")];
  return tabLink(target.id, content, target === filter.target, controlChanges("on", target.id));
}

function viewTab([view, title]) {
  return tabLink(title, title, !address.op && view === address.view, { view, op: "", cell: "" });
}

/**
 * Says how some targets were run. Where room is short this is folded, but a partial run and a
 * software device stay in sight, since they limit what the results mean.
 */
function aboutTargets(shown) {
  const prefix = ({ run }) => shown.length > 1 && `${run.title}. `;
  const partNotice = (target) => {
    const { part } = target.run;
    return part && notice("warning", [prefix(target), part.warning], part.reason);
  };
  const paragraphs = (target) => {
    const { run, device } = target;
    const hardware = el(device.isSoftware ? "b" : "span", {}, device.description);
    const absent = run.absentDevices.map(({ description }) => clip(description, 200));
    return [
      el("p", {}, prefix(target), hardware, ` Run with ${run.settings}. ${gateSentence(target)}`),
      shown.length === 1 && absent.length > 0 && el("p", {}, absent.join(" · ")),
    ];
  };
  const summary = [
    shown.length > 1 ? "About these runs" : "About this run",
    shown.some(({ device }) => device.isSoftware) && el("b", {}, " · on a software device"),
  ];
  const hasRoom = wideScreen.matches && !address.op;
  return [
    shown.map(partNotice),
    hasRoom ? shown.map(paragraphs) : lazyDetails({}, summary, () => shown.map(paragraphs)),
  ];
}

function gateSentence(target) {
  if (hasFailed(target)) return "The gate failed.";
  if (target.cells.every((cell) => cell.mark.grade === "skip")) return "Nothing was checked.";
  return "No trial failed the gate, which lets known defects pass.";
}
