// The tables and plots of one op.

const MANY_ULPS = 100;

function measurements(op) {
  const isFarOff = ({ look, facts }) => look.verdict === "right" && Number(facts.ulps) > MANY_ULPS;
  return [
    [...PASS_TITLES.keys()].map((pass) => claimsAgainstDetection(op, pass)),
    op.cells.some((cell) => cell.facts.ulps) &&
      el(
        "p",
        { class: "aside" },
        "The worst error is that of the finite results. ",
        op.cells.some(isFarOff) &&
          "A result that is many ULPs off can be right: where terms cancel, the bound on its error is that much wider.",
      ),
  ];
}

const isJudged = (cell) => hasRun(cell) && cell.look.verdict !== "unchecked";

function plots(op) {
  const plotted = op.cells.filter((cell) => cell.facts.errors && isJudged(cell));
  return plotted.length > 0 && el("div", { class: "several" }, plotted.map(errorPlot));
}

function dtypeHeadings(corner, dtypes) {
  const heading = (dtype) =>
    el(
      "th",
      { scope: "col" },
      tab(`${corner} ${dtype}`, dtype, !state.cell && filter.dtypes.includes(dtype), {
        ...choice("dtype", dtype),
        cell: "",
      }),
    );
  return el("thead", {}, el("tr", {}, el("th", { class: "corner" }, corner), dtypes.map(heading)));
}

function claimsAgainstDetection(op, pass) {
  const plain = op.cells.filter((cell) => !cell.place.isMixed);
  const dtypes = dtypesOf(plain.filter(isOffered)).filter((dtype) => plainCell(op, pass, dtype));
  const cells = dtypes.map((dtype) => plainCell(op, pass, dtype));
  if (!plain.some((cell) => cell.place.pass === pass)) return null;
  if (!cells.some(isOffered)) return el("p", {}, `The ${pass} pass is refused in every dtype.`);
  const ifJudged = (text) => (cell) => isJudged(cell) && text(cell.facts);
  const rows = [
    ["claimed", ({ facts }) => facts.status && (facts.claimed ? "yes" : "no")],
    ["measured", (cell) => markLink(cell)],
    ["samples right", ifJudged((facts) => `${facts.passed}/${facts.samples}`)],
    [
      "samples not judged",
      (cell) =>
        hasRun(cell) && cell.facts.unjudged > 0 && `${cell.facts.unjudged}/${cell.facts.samples}`,
    ],
    ["cut short", ({ facts }) => Boolean(facts.cutShort) && "yes"],
    ["worst error, ULPs", ifJudged((facts) => facts.ulps)],
    ["returns", (cell) => hasRun(cell) && cell.facts.outputs],
  ].filter(([, content]) => cells.some(content));
  const row = ([title, content]) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, title),
      cells.map((cell) => el("td", {}, content(cell))),
    );
  const table = gridTable(
    { class: "facts", "aria-label": `${pass} claims against detection` },
    dtypeHeadings(PASS_TITLES.get(pass), dtypes),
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

/** The marks of some ops of one name, with a row for each op and pass. */
function markTable(ops, corner, titleOf) {
  const plain = ops.flatMap((op) => op.cells.filter((cell) => !cell.place.isMixed));
  const dtypes = dtypesOf(
    plain.filter(
      (cell) => isOffered(cell) || (isChosen(cell) && (state.cell || filter.dtypes.length)),
    ),
  );
  const row = (op, pass) => {
    const cells = dtypes.map((dtype) => plainCell(op, pass, dtype));
    return (
      cells.some(Boolean) &&
      el(
        "tr",
        {},
        el("th", { scope: "row" }, titleOf(op, pass)),
        cells.map((cell) => el("td", {}, cell ? markLink(cell) : gapMark(GAPS.noCell))),
      )
    );
  };
  const rows = [...PASS_TITLES.keys()].map((pass) => ops.map((op) => row(op, pass)));
  return (
    dtypes.length > 0 &&
    gridTable(
      { class: "marks", "aria-label": `${corner} by dtype` },
      dtypeHeadings(corner, dtypes),
      el("tbody", {}, rows),
    )
  );
}

const sideBySide = (ops) =>
  markTable(ops, "Backend", (op, pass) => [
    el("a", { href: opHref(op) }, op.target.label),
    pass === "backward" && ", gradients",
  ]);
