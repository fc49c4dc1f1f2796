// Everything that was measured of one op.

const MANY_ULPS = 100;
const TOPICS = {
  constraint: "Constraints",
  workaround: "Workarounds",
  cast: "Casts that would help",
  answer: "The library's own answer",
  skip: "Not probed",
};

function opView(target) {
  const everywhere = targets.map((each) => each.ops.get(state.op)).filter(Boolean);
  const op = target.ops.get(state.op);
  const top = [
    el("p", {}, el("a", { href: href({ op: "", cell: "" }) }, "← All ops")),
    el("h2", { class: "op-title" }, state.op),
  ];
  const elsewhere = everywhere.some((each) => each !== op) && sideBySide(everywhere);
  if (!op)
    return [top, el("p", { class: "lead" }, `${target.label} has no cell of this op.`), elsewhere];

  const isChosen = ({ place }) =>
    state.cell ? place.name === state.cell : !state.dtype || place.dtype === state.dtype;
  const chosen = op.cells.filter(isChosen);
  const choice = state.cell || state.dtype;
  const plotted = op.cells.filter((cell) => cell.facts.errors);
  const findings = findingList(chosen);
  const mixed = op.cells.some((cell) => cell.place.isMixed) && [
    el("h2", {}, "Mixed dtypes"),
    mixedTables(op.cells),
  ];
  return [
    top,
    el("p", { class: "quiet" }, `${op.group}, in ${target.label}`),
    hasPlain(op) ? Object.keys(PASS_TITLES).map((pass) => claimsAgainstDetection(op, pass)) : mixed,
    legend([
      ...op.cells,
      ...everywhere.flatMap((each) => each.cells.filter((cell) => !cell.place.isMixed)),
    ]),
    op.cells.some(
      ({ look, facts }) => look.verdict === "right" && Number(facts.ulps) > MANY_ULPS,
    ) &&
      el(
        "p",
        { class: "aside" },
        "A result that is many ULPs off can be right: where terms cancel, the bound on its error is that much wider.",
      ),
    plotted.length > 0 && [
      el("h2", {}, "Error in ULPs against input"),
      el("div", { class: "several" }, plotted.map(errorPlot)),
    ],
    el("h2", { id: "findings" }, choice ? `Findings in ${choice}` : "Findings"),
    choice &&
      el(
        "p",
        {},
        el("a", { href: href({ cell: "", dtype: "" }), "data-key": "every" }, "Show every dtype"),
      ),
    findings.length
      ? findings
      : el("p", {}, chosen.some(hasRun) ? "No defect was found." : "No sample ran."),
    refusals(chosen),
    Object.entries(TOPICS).map(([topic, title]) => termList(op, topic, title)),
    hasPlain(op) && mixed,
    elsewhere,
  ];
}

function dtypeHeadings(corner, dtypes) {
  const heading = (dtype) =>
    el(
      "th",
      { scope: "col" },
      tab(`${corner} ${dtype}`, dtype, !state.cell && dtype === state.dtype, { dtype, cell: "" }),
    );
  return el("thead", {}, el("tr", {}, el("th", { class: "corner" }, corner), dtypes.map(heading)));
}

function claimsAgainstDetection(op, pass) {
  const plain = op.cells.filter((cell) => !cell.place.isMixed);
  const dtypes = dtypesOf(plain.filter(isOffered)).filter((dtype) => plainCell(op, pass, dtype));
  const cells = dtypes.map((dtype) => plainCell(op, pass, dtype));
  if (!plain.some((cell) => cell.place.pass === pass)) return null;
  if (!cells.some(isOffered)) return el("p", {}, `The ${pass} pass is refused in every dtype.`);
  const ifRun = (text) => (cell) => hasRun(cell) && text(cell.facts);
  const rows = [
    ["claimed", ({ facts }) => facts.status && (facts.claimed ? "yes" : "no")],
    ["measured", (cell) => markLink(cell)],
    ["samples right", ifRun((facts) => `${facts.passed}/${facts.samples}`)],
    ["worst error, ULPs", ifRun((facts) => facts.ulps)],
    ["returns", ifRun((facts) => facts.outputs)],
  ];
  const row = ([title, content]) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, title),
      cells.map((cell) => el("td", {}, content(cell))),
    );
  const table = gridTable(
    { class: "facts", "aria-label": `${pass} claims against detection` },
    dtypeHeadings(PASS_TITLES[pass], dtypes),
    el("tbody", {}, rows.map(row)),
  );
  const refused = dtypesOf(
    plain.filter(({ place }) => place.pass === pass && !dtypes.includes(place.dtype)),
  );
  return [
    table,
    refused.length > 0 &&
      el("p", { class: "aside" }, `Refused, and not claimed: ${refused.join(", ")}`),
  ];
}

function sideBySide(ops) {
  const dtypes = dtypesOf(
    ops.flatMap((op) => op.cells.filter((cell) => !cell.place.isMixed && isOffered(cell))),
  );
  const row = (op, pass) => {
    const cells = dtypes.map((dtype) => plainCell(op, pass, dtype));
    return (
      cells.some(Boolean) &&
      el(
        "tr",
        {},
        el(
          "th",
          { scope: "row" },
          el("a", { href: opHref(op) }, op.target.label),
          pass === "backward" && ", gradients",
        ),
        cells.map((cell) => el("td", {}, cell && markLink(cell))),
      )
    );
  };
  const rows = Object.keys(PASS_TITLES).map((pass) => ops.map((op) => row(op, pass)));
  return (
    dtypes.length > 0 && [
      el("h2", {}, "Side by side"),
      gridTable(
        { class: "facts", "aria-label": "This op in each backend" },
        dtypeHeadings("Backend", dtypes),
        el("tbody", {}, rows),
      ),
    ]
  );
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

function termList(op, topic, title) {
  const pairs = op.cells.flatMap((cell) =>
    cell.facts.terms.filter(([of]) => of === topic).map(([, text]) => ({ cell, text })),
  );
  // Casts are suggested for most refused cells, and would bury the rest.
  if (topic === "cast" && pairs.length > 3) return lazyDetails({}, title, () => textList(pairs));
  return pairs.length > 0 && [el("h2", {}, title), textList(pairs)];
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
      lazyDetails({ open: cells.length === 1 && "" }, summary, () => textList(pairs)),
    )
  );
}
