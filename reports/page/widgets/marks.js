// Draws the marks of cells, the badges of categories, and the legend that explains them.

/** In a grid, `·` and `?` are easy to overlook, so these grades are spelled out. */
const SPELLED_OUT_GRADES = ["refused", "unchecked"];

const symbolOf = (name) => (SPELLED_OUT_GRADES.includes(name) ? name : CATEGORIES.get(name).symbol);
const markText = ({ grade, sign }) => symbolOf(grade) + sign;

/** Facts that a mark does not show. They are written in small words below it. */
const MARK_CAPTIONS = [
  {
    text: "mismatch",
    meaning: "what was measured differs from the claim",
    applies: (cell) => cell.mismatch,
  },
  {
    text: "cut short",
    meaning: "a hang or repeated crashes kept some samples from being sent",
    applies: (cell) => cell.isCutShort,
  },
  {
    text: "partly judged",
    meaning: "some samples ran, but could not be judged",
    applies: (cell) => ["ok", "imprecise"].includes(cell.mark.grade) && cell.unjudgedCount > 0,
  },
];

/** The reasons why a square of a table can have no cell. */
const GAPS = {
  notBound: {
    text: "not bound",
    meaning: "the adapter has no such op, so the library was never asked",
  },
  notRun: { text: "not run", meaning: "the run left the op out" },
  noCell: { text: "–", meaning: "no such signature was probed" },
};

/** Why a target has no cell of an op in some square. */
function gapOf({ run, device, ops }, opName) {
  if (run.missingTrials.includes(`${device.name}::${opName}`)) return GAPS.notRun;
  if (ops.has(opName)) return GAPS.noCell;
  return run.unboundOps.includes(opName) || !run.part ? GAPS.notBound : GAPS.noCell;
}

const gapMark = ({ text, meaning }) => el("span", { class: "mark gap", title: meaning }, text);

/** A cell's tooltip: what its mark stands for, and then its first few causes, one on each line. */
function tooltipOf(cell) {
  const captions = MARK_CAPTIONS.filter(({ applies }) => applies(cell));
  const facts = [cell.description, ...captions.map(({ meaning }) => meaning), cell.mismatch];
  const heading = `${cell.op.name} in ${cell.name}: ${facts.filter(Boolean).join("; ")}`;
  const causes = distinct(cell.findings.map((finding) => clip(finding.cause, 120)));
  return [heading, ...causes.slice(0, 4)].join("\n");
}

/** A cell's mark, as a link to its findings. A mark that the filter rejects can be dimmed. */
function markLink(cell, { isDimmed = false, text = markText(cell.mark) } = {}) {
  const classes = ["mark", cell.mark.category, cell.mismatch && "mismatch", isDimmed && "dimmed"];
  const isOpen =
    cell.op.target === filter.target && cell.op.name === address.op && cell.name === address.cell;
  const tooltip = tooltipOf(cell);
  const attributes = {
    class: classes.filter(Boolean).join(" "),
    href: opHref(cell.op, cell),
    title: tooltip,
    "aria-label": tooltip,
    "aria-current": isOpen && "true",
    tabindex: -1,
  };
  const captions = MARK_CAPTIONS.filter(({ applies }) => applies(cell));
  return el(
    "a",
    attributes,
    text,
    captions.map((caption) => el("small", {}, caption.text)),
  );
}

const categoryBadge = (category) =>
  el("span", { class: `badge ${category}` }, CATEGORIES.get(category).label);

const newBadge = () => el("span", { class: "new", title: "No known entry excuses it" }, "NEW");

/** Explains the grades, signs and captions that some cells have, and the gaps between the cells. */
function legend(cells, gaps) {
  const entry = (className, symbol, meaning) =>
    el("div", {}, el("span", { class: `mark ${className}` }, symbol), meaning);
  const isSign = (name) => CATEGORIES.get(name).symbol in vocabulary.signs;
  const categoryEntry = (name) => {
    const { symbol, meaning } = CATEGORIES.get(name);
    if (isSign(name)) return entry(name, symbol, `after a mark: ${meaning}`);
    const isNamedBySymbol = symbolOf(name).toLowerCase() === name;
    return entry(name, symbolOf(name), isNamedBySymbol ? meaning : `${name}: ${meaning}`);
  };
  const buildEntries = () => {
    const used = new Set(cells.flatMap((cell) => cell.mark.categories));
    const captions = MARK_CAPTIONS.filter(({ applies }) => cells.some(applies));
    return el(
      "div",
      { class: "legend-entries", role: "group", "aria-label": "Legend" },
      sortedBy(used, (name) => [isSign(name), rank(name)]).map(categoryEntry),
      [...captions, ...distinct(gaps)].map(({ text, meaning }) => entry("gap", text, meaning)),
    );
  };
  const hasRoom = matchMedia("(min-width: 40rem) and (min-height: 50rem)").matches;
  return lazyDetails({ class: "legend", open: hasRoom && "" }, "Legend", buildEntries);
}
