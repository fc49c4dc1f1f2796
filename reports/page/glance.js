// The ops to beware of in one dtype, on one screen.

const MOST_NAMED = 24;

/** `tiers` holds the causes of each verdict, which are listed further down. */
function glance(cells, tiers) {
  const [forward, backward] = ["forward", "backward"].map((pass) => tellingCells(cells, pass));
  const having = (cells, verdict) => cells.filter((cell) => cell.look.verdict === verdict);
  const resultOf = new Map(forward.map((cell) => [cell.op, cell.look.verdict]));
  const row = (verdict) => {
    const results = having(forward, verdict);
    const isNews = ({ op }) => !resultOf.has(op) || rank(resultOf.get(op)) > rank(verdict);
    const gradients = having(backward, verdict).filter(isNews);
    if (!results.length && !gradients.length && verdict !== "unsafe") return null;
    return el(
      "div",
      { class: verdict },
      el(
        "dt",
        {},
        tiers.has(verdict) ? jumpTo(verdict) : verdictBadge(verdict),
        el("small", {}, verdicts.get(verdict)),
      ),
      el(
        "dd",
        {},
        results.length > 0 && el("p", {}, `${count(results.length, "op")}: `, opNamesList(results)),
        gradients.length > 0 &&
          el(
            "p",
            {},
            `Gradients of ${gradients.length}${results.length ? " more" : ""}: `,
            opNamesList(gradients),
          ),
        !results.length && !gradients.length && el("p", {}, "None."),
        tiers.has(verdict) && chiefCause(tiers.get(verdict)),
      ),
    );
  };
  const others = verdictNames.slice(rank("limited"));
  const counts = others
    .map((verdict) => [verdict, having(forward, verdict).length])
    .filter(([, number]) => number);
  return [
    el("dl", { class: "glance" }, verdictNames.slice(0, rank("limited")).map(row)),
    counts.length > 0 &&
      el(
        "p",
        { class: "others" },
        "The other ops: ",
        counts.map(([verdict, number]) => [jumpTo(verdict, `${number} ${verdict}`), " "]),
        [...forward, ...backward].some(isSafeOnlyInF32) &&
          el("span", { class: "quiet" }, "An op in bold gives right answers in f32."),
      ),
  ];
}

function chiefCause([first, ...others]) {
  const more = others.length > 0 && `, and ${count(others.length, "more cause")} below`;
  return el("p", { class: "why" }, "Why: ", el("q", {}, clip(first.text, 140)), more);
}

function isSafeOnlyInF32({ op, place, look }) {
  const twin = rank(plainCell(op, place.pass, "f32")?.look.verdict);
  return rank(look.verdict) < rank("limited") && twin >= rank("limited") && twin <= rank("right");
}

function opNamesList(cells) {
  const link = (cell) =>
    el(
      "a",
      { href: opHref(cell.op, cell), title: describe(cell) },
      isSafeOnlyInF32(cell) ? el("b", {}, cell.op.name) : cell.op.name,
    );
  const shown = sortedBy(cells, (cell) => [!isSafeOnlyInF32(cell)]).slice(0, MOST_NAMED);
  return [
    joined(shown.map(link), ", "),
    cells.length > MOST_NAMED && ` and ${cells.length - MOST_NAMED} more`,
  ];
}

/** A verdict that leads to its section. A link would change the address, which holds the view. */
function jumpTo(verdict, text = verdict) {
  const button = el(
    "button",
    { type: "button", class: `verdict ${verdict}`, title: verdicts.get(verdict) },
    text,
  );
  button.addEventListener("click", () => {
    byId(verdict)?.focus({ preventScroll: true });
    byId(verdict)?.scrollIntoView();
  });
  return button;
}
