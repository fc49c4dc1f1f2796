// The ops to beware of in one dtype, on one screen.

const MOST_NAMED = 24;
const BEWARE = ["unsafe", "risky", "imprecise", "failing"];

/** `tiers` holds the causes of each verdict, which are listed further down. */
function glance(cells, tiers) {
  const [forward, backward] = ["forward", "backward"].map((pass) => mainCells(cells, pass));
  const [listed, counted] = [
    [...BEWARE, "unchecked"],
    ["limited", "right", "refused", "skipped"],
  ];
  const resultOf = new Map(forward.map((cell) => [cell.op, cell.look.verdict]));
  const hasUnjudged = withVerdict(cells, "unchecked").length > 0;
  const none = hasUnjudged ? "None among the ops that were judged." : "None.";
  const row = (verdict) => {
    const results = withVerdict(forward, verdict);
    const isNews = ({ op }) => !resultOf.has(op) || rank(resultOf.get(op)) > rank(verdict);
    const gradients = withVerdict(backward, verdict).filter(isNews);
    if (!results.length && !gradients.length && verdict !== "unsafe") return null;
    return el(
      "div",
      { class: verdict },
      el(
        "dt",
        {},
        results.length || gradients.length ? verdictButton(verdict) : verdictBadge(verdict),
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
        !results.length && !gradients.length && el("p", {}, none),
        tiers.has(verdict) && chiefCause(tiers.get(verdict)),
      ),
    );
  };
  const counts = counted
    .map((verdict) => [verdict, withVerdict(forward, verdict).length])
    .filter(([, number]) => number);
  return [
    el("dl", { class: "glance" }, listed.map(row)),
    counts.length > 0 &&
      el(
        "p",
        { class: "others" },
        "The other ops: ",
        counts.map(([verdict, number]) => [verdictButton(verdict, `${number} ${verdict}`), " "]),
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
  const twin = plainCell(op, place.pass, "f32")?.look.verdict;
  return BEWARE.includes(look.verdict) && ["limited", "right"].includes(twin);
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

const verdictButton = (verdict, text = verdictLabel(verdict)) =>
  jumpTo(verdict, { class: `verdict ${verdict}`, title: verdicts.get(verdict) }, text);
