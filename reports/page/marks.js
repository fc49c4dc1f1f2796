// The small things that every view draws: marks, verdicts, legends and links to ops.

function describe({ op, place, look, facts }) {
  const said = [look.meaning, ...look.letters.map(([, meaning]) => meaning), facts.mismatch];
  const causes = distinct(facts.findings.map((finding) => `\n${clip(finding.cause, 120)}`));
  return `${op.name} in ${place.name}: ${said.filter(Boolean).join("; ")}${causes.slice(0, 4).join("")}`;
}

/** A cell's mark, as a link to its findings. */
function markLink(cell, { isDim = false, text = cell.look.symbol } = {}) {
  const { look, facts } = cell;
  const classes = ["mark", look.verdict, facts.mismatch && "mismatch", isDim && "dim"];
  const label = describe(cell);
  const letters = look.letters.map(([letter]) => letter).join("");
  const attributes = {
    href: opHref(cell.op, cell),
    "aria-label": label,
    title: label,
    "aria-current":
      cell.op.name === state.op &&
      cell.place.name === state.cell &&
      cell.op.target === currentTarget() &&
      "true",
    tabindex: -1,
  };
  return el(
    "a",
    { class: classes.filter(Boolean).join(" "), ...attributes },
    facts.mismatch ? "≠ " : "",
    text,
    letters ? el("sup", {}, letters) : null,
  );
}

const verdictBadge = (verdict) => el("span", { class: `verdict ${verdict}` }, verdict);
const newBadge = () => el("span", { class: "new", title: "No known entry excuses it" }, "NEW");

function legend(cells) {
  const looks = [
    ...groupBy(
      cells.map((cell) => cell.look),
      (look) => look.symbol,
    ).values(),
  ].map(([look]) => look);
  const entry = (classes, symbol, meaning) =>
    el("div", {}, el("span", { class: `mark ${classes}` }, symbol), meaning);
  const letters = new Map(distinct(cells.map((cell) => cell.look)).flatMap((look) => look.letters));
  return el(
    "div",
    { class: "legend", role: "group", "aria-label": "Legend" },
    sortedBy(looks, (look) => [rank(look.verdict), look.symbol]).map((look) =>
      entry(look.verdict, look.symbol, look.meaning),
    ),
    [...letters].map(([letter, meaning]) =>
      entry("skipped", ["…", el("sup", {}, letter)], meaning),
    ),
    cells.some((cell) => cell.facts.mismatch) &&
      entry("skipped mismatch", "≠", "differs from the claim"),
  );
}

/** On a phone the legend would fill the screen, so there it starts folded. */
function foldedLegend(cells) {
  const isWide = matchMedia("(min-width: 40rem)").matches;
  return lazyDetails({ class: "key", open: isWide && "" }, "Legend", () => legend(cells));
}

/** A link for each op among some cells, which says so if only gradients or mixed dtypes are meant. */
function opChips(cells) {
  const chip = ([op, cells]) => {
    const forward = cells.filter((cell) => cell.place.pass === "forward");
    const meant = forward.length ? forward : cells;
    const roles = distinct(meant.map((cell) => cell.place.roles.flat().join(" ")));
    const mixed = !roles.includes("") && (roles.length === 1 ? roles[0] : "mixed");
    const remark = [!forward.length && "gradient", mixed].filter(Boolean).join(", ");
    const attributes = { class: "chip", href: opHref(op, meant.length === 1 ? meant[0] : null) };
    return { remark, link: el("a", attributes, op.name, remark ? el("small", {}, remark) : null) };
  };
  const chips = sortedBy([...groupBy(cells, (cell) => cell.op)].map(chip), ({ remark }) => [
    remark,
  ]);
  return el(
    "div",
    { class: "chips" },
    chips.map(({ link }) => link),
  );
}

/** A table that the arrow keys move in, and that is one stop for the Tab key. */
function gridTable(attributes, ...children) {
  const table = el("table", { ...attributes, "data-grid": "" }, children);
  const links = [...table.querySelectorAll("a")];
  links.forEach((link, place) => (link.tabIndex = place ? -1 : 0));
  return el("div", { class: "scroll" }, table);
}

const nothingMatches = () =>
  el(
    "p",
    { class: "lead" },
    "Nothing matches. ",
    el("a", { href: href(NO_FILTERS) }, "Clear the filters"),
    ".",
  );
