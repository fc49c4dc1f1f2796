// The view of one op, with everything that was measured of it.

/** The topics of notes that get a section of their own. */
const NOTE_TITLES = new Map([
  ["constraint", "Constraints"],
  ["workaround", "Workarounds"],
  ["answer", "The library's own answer"],
  ["skip", "Not probed"],
]);

function opView() {
  const { target } = filter;
  const op = target.ops.get(address.op);
  const inEachTarget = allOps.filter(({ name }) => name === address.op);
  const comparison = inEachTarget.some((each) => each !== op) && targetComparison(inEachTarget);
  const titleBar = el(
    "div",
    { class: "title-bar" },
    el("h2", { class: "op-title" }, address.op),
    op && el("span", { class: "muted" }, `${op.group}, in ${target.label}`),
    el("a", { href: listHref() }, "← All ops"),
  );
  if (!op) return [titleBar, absentOpNotice(target, address.op), comparison];

  const sections = [
    ["Measurements", unmixed(op.cells).length > 0 && measurements(op)],
    ["Error against input", errorPlots(op)],
    ...[...NOTE_TITLES].map(([topic, title]) => [title, noteList(op.cells, topic)]),
    ["Mixed dtypes", op.cells.some((cell) => cell.isMixed) && mixedTables(op.cells)],
    ["Side by side", comparison],
  ].filter(([, content]) => content);
  const idOf = (index) => `section-${index}`;
  const jumpButtons = sections.map(([title], index) => jumpButton(idOf(index), {}, `${title} ↓`));
  const markedCells = [...op.cells, ...inEachTarget.flatMap((each) => unmixed(each.cells))];
  return [
    titleBar,
    markTable([op], "Pass", (_, pass) => pass),
    el("nav", { class: "contents", "aria-label": "Sections" }, jumpButtons),
    chosenFindings(op),
    sections.map(([title, content], index) => [
      el("h2", { id: idOf(index), tabindex: -1 }, title),
      content,
    ]),
    legend(markedCells, [GAPS.noCell]),
  ];
}

function targetComparison(ops) {
  const rowTitle = (op, pass) => [
    opLink(op, op.target.label),
    pass === "backward" && ", gradients",
  ];
  return markTable(ops, "Backend", rowTitle);
}

/** The findings in the cell or the dtypes that the reader chose, or else in every cell. */
function chosenFindings(op) {
  const cells = op.cells.filter(isChosenCell);
  const choice = address.cell || filter.dtypes.join(", ");
  const everyDtype = { ...controlChanges("dtype", ""), cell: "" };
  const titleBar = el(
    "div",
    { class: "title-bar" },
    el("h2", { id: "findings" }, choice ? `Findings in ${choice}` : "Findings"),
    choice && tabLink("every", "Show every dtype", false, everyDtype),
  );
  if (!cells.length) {
    return [
      titleBar,
      notice("warning", `${op.name} has no cell “${choice}” in ${op.target.label}.`),
    ];
  }
  const casts = noteList(cells, "cast");
  return [
    titleBar,
    coverageRemarks(cells),
    findingSections(cells),
    textList(cells, (cell) => [cell.requirements && `The op ${cell.requirements}`]),
    refusalList(cells),
    // A cast is suggested for most refused cells, so the whole list starts folded.
    casts && lazyDetails({ open: Boolean(choice) && "" }, "Casts that would help", () => casts),
  ];
}

/** Lists each text that `textsOf` gives for some cells, and names the cells that have it. */
function textList(cells, textsOf) {
  const pairs = cells.flatMap((cell) =>
    textsOf(cell)
      .filter(Boolean)
      .map((text) => ({ cell, text })),
  );
  const items = [...groupBy(pairs, ({ text }) => text)].map(([text, pairs]) => {
    const names = cellNames(pairs.map(({ cell }) => cell));
    return el("li", {}, text, " ", el("span", { class: "muted" }, `(${names})`));
  });
  return items.length > 0 && el("ul", { class: "notes" }, items);
}

function noteList(cells, topic) {
  const textsOf = ({ notes }) =>
    notes.filter((note) => note.topic === topic).map(({ text }) => text);
  return textList(cells, textsOf);
}

function refusalList(cells) {
  const refused = cells.filter((cell) => cell.refusal);
  if (!refused.length) return null;
  const summary = `The library's words for refusing ${count(refused.length, "cell")}`;
  const buildList = () => textList(refused, (cell) => [cell.refusal]);
  return el("p", {}, lazyDetails({ open: !cells.some(hasRun) && "" }, summary, buildList));
}
