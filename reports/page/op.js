// Everything that was measured of one op.

const TOPICS = {
  constraint: "Constraints",
  workaround: "Workarounds",
  answer: "The library's own answer",
  skip: "Not probed",
};

/** Whether a cell is among those whose findings the reader asked for. */
const isChosen = ({ place }) =>
  state.cell
    ? place.name === state.cell
    : !filter.dtypes.length || filter.dtypes.includes(place.dtype);

function opView() {
  const { target } = filter;
  const everywhere = targets.map((each) => each.ops.get(state.op)).filter(Boolean);
  const op = target.ops.get(state.op);
  const top = el(
    "div",
    { class: "op-top" },
    el("h2", { class: "op-title" }, state.op),
    op && el("span", { class: "quiet" }, `${op.group}, in ${target.label}`),
    el("a", { href: listAddress() }, "← All ops"),
  );
  const elsewhere = everywhere.some((each) => each !== op) && sideBySide(everywhere);
  if (!op) return [top, absentOp(target, state.op), elsewhere];

  const sections = [
    ["Measurements", hasPlain(op) && measurements(op)],
    ["Error against input", plots(op)],
    ...Object.entries(TOPICS).map(([topic, title]) => [title, termList(op.cells, topic)]),
    ["Mixed dtypes", op.cells.some((cell) => cell.place.isMixed) && mixedTables(op.cells)],
    ["Side by side", elsewhere],
  ].filter(([, content]) => content);
  const marked = everywhere.flatMap((each) =>
    each.cells.filter((cell) => each === op || !cell.place.isMixed),
  );
  return [
    top,
    markTable([op], "Pass", (_, pass) => pass),
    el(
      "nav",
      { class: "contents", "aria-label": "Sections" },
      sections.map(([title], place) => jumpTo(`section-${place}`, {}, `${title} ↓`)),
    ),
    chosenFindings(op),
    sections.map(([title, content], place) => [
      el("h2", { id: `section-${place}`, tabindex: -1 }, title),
      content,
    ]),
    legend(marked, [GAPS.noCell]),
  ];
}

function chosenFindings(op) {
  const chosen = op.cells.filter(isChosen);
  const name = state.cell || filter.dtypes.join(", ");
  const casts = termList(chosen, "cast");
  return [
    el(
      "div",
      { class: "op-top" },
      el("h2", { id: "findings" }, name ? `Findings in ${name}` : "Findings"),
      name && tab("every", "Show every dtype", false, { ...choice("dtype", ""), cell: "" }),
    ),
    chosen.length
      ? remarksOnCoverage(chosen)
      : notice("imprecise", `${op.name} has no cell “${name}” in ${op.target.label}.`),
    findingList(chosen),
    refusals(chosen),
    // Casts are suggested for most refused cells, and would bury the rest.
    casts && lazyDetails({ open: Boolean(name) && "" }, "Casts that would help", () => casts),
  ];
}

function cellNames(cells) {
  const names = sortedBy(cells, ({ place }) => [place.isMixed]).map((cell) => cell.place.name);
  return names.length > 12
    ? `${names.slice(0, 12).join(", ")} and ${names.length - 12} more`
    : names.join(", ");
}

/** One item for each text, with the cells that it is said of. */
function textList(pairs) {
  const item = ([text, pairs]) =>
    el(
      "li",
      {},
      text,
      " ",
      el("span", { class: "quiet" }, `(${cellNames(pairs.map(({ cell }) => cell))})`),
    );
  return el("ul", { class: "terms" }, [...groupBy(pairs, ({ text }) => text)].map(item));
}

function termList(cells, topic) {
  const pairs = cells.flatMap((cell) =>
    cell.facts.terms.filter(([of]) => of === topic).map(([, text]) => ({ cell, text })),
  );
  return pairs.length > 0 && textList(pairs);
}

function refusals(cells) {
  const pairs = cells
    .filter((cell) => cell.facts.refusal)
    .map((cell) => ({ cell, text: cell.facts.refusal }));
  const summary = `The library's words for refusing ${count(pairs.length, "cell")}`;
  return (
    pairs.length > 0 &&
    el(
      "p",
      {},
      lazyDetails({ open: !cells.some(hasRun) && "" }, summary, () => textList(pairs)),
    )
  );
}
