// The small things that every view draws: marks, verdicts, legends and links to ops.

/** These marks are words here, since a small sign is easily taken for an empty place or a pass. */
const SPELLED_OUT = { refused: "refused", unchecked: "not judged" };
const markText = (look) => SPELLED_OUT[look.verdict] ?? look.symbol;

/** The small signs that follow a cell's mark, each with its meaning. */
function lettersOf({ look, facts }) {
  const seemsToWork = ["risky", "imprecise", "limited", "right"].includes(look.verdict);
  return [
    ...look.letters,
    seemsToWork && facts.unjudged > 0 && ["?", "some samples ran, but were not judged"],
    facts.cutShort && ["†", "cut short: some samples were never sent"],
  ].filter(Boolean);
}

function describe(cell) {
  const { op, place, look, facts } = cell;
  const said = [look.meaning, ...lettersOf(cell).map(([, meaning]) => meaning), facts.mismatch];
  const causes = distinct(facts.findings.map((finding) => `\n${clip(finding.cause, 120)}`));
  return `${op.name} in ${place.name}: ${said.filter(Boolean).join("; ")}${causes.slice(0, 4).join("")}`;
}

/** A cell's mark, as a link to its findings. */
function markLink(cell, { isDim = false, text = markText(cell.look) } = {}) {
  const { look, facts } = cell;
  const classes = ["mark", look.verdict, facts.mismatch && "mismatch", isDim && "dim"];
  const label = describe(cell);
  const letters = lettersOf(cell)
    .map(([letter]) => letter)
    .join("");
  const attributes = {
    href: opHref(cell.op, cell),
    "aria-label": label,
    title: label,
    "aria-current":
      cell.op.name === state.op &&
      cell.place.name === state.cell &&
      cell.op.target === filter.target &&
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

const verdictBadge = (verdict) =>
  el("span", { class: `verdict ${verdict}` }, verdictLabel(verdict));
const newBadge = () => el("span", { class: "new", title: "No known entry excuses it" }, "NEW");

const notice = (verdict, first, ...rest) =>
  el("p", { class: `notice ${verdict}` }, el("b", {}, first), " ", rest);

/** A link that keeps the focus when the page is drawn again, since it is found by its key. */
const tab = (key, text, isCurrent, changes) =>
  el("a", { href: href(changes), "aria-current": isCurrent && "true", "data-key": key }, text);

/** `gaps` are the kinds of empty place that stand beside the cells. */
function legend(cells, gaps = []) {
  const looks = new Map(cells.map(({ look }) => [look.symbol, look]));
  const entry = (classes, symbol, meaning) =>
    el("div", {}, el("span", { class: `mark ${classes}` }, symbol), meaning);
  const entries = () =>
    el(
      "div",
      { class: "legend", role: "group", "aria-label": "Legend" },
      sortedBy(looks.values(), (look) => [rank(look.verdict), look.symbol]).map((look) =>
        entry(
          look.verdict,
          markText(look),
          look.verdict === "refused" ? verdicts.get("refused") : look.meaning,
        ),
      ),
      distinct(gaps).map(({ text, meaning }) => entry("gap", text, meaning)),
      [...new Map(cells.flatMap(lettersOf))].map(([letter, meaning]) =>
        entry("skipped", ["…", el("sup", {}, letter)], meaning),
      ),
      cells.some((cell) => cell.facts.mismatch) &&
        entry("skipped mismatch", "≠", "differs from the claim"),
    );
  const hasRoom = matchMedia("(min-width: 40rem) and (min-height: 50rem)").matches;
  return lazyDetails({ class: "key", open: hasRoom && "" }, "Legend", entries);
}

/** A button that leads to a section. A link would change the address, which holds the view. */
function jumpTo(id, attributes, text) {
  const button = el("button", { type: "button", ...attributes }, text);
  button.addEventListener("click", () => {
    byId(id).focus({ preventScroll: true });
    byId(id).scrollIntoView();
  });
  return button;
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
