// The box at the top of the Findings view that names the ops to beware of in one dtype.

const MAX_NAMED_OPS = 24;
const DEFECT_CATEGORIES = ["wrong", "fails", "edge-cases", "imprecise"];
/** The summary names the ops of these categories. It only counts the ops of the others. */
const NAMED_CATEGORIES = [...DEFECT_CATEGORIES, "unchecked"];

function dtypeSummary(cells, causesByCategory) {
  const forward = representativeCells(cells, "forward");
  const backward = representativeCells(cells, "backward");
  // A gradient is worth naming only if it is worse than the op's forward pass.
  const forwardRanks = new Map(forward.map(({ op, mark }) => [op, rank(mark.category)]));
  const worseBackward = backward.filter(
    ({ op, mark }) => rank(mark.category) < (forwardRanks.get(op) ?? Infinity),
  );

  const rows = NAMED_CATEGORIES.map((category) => {
    const ops = inCategory(forward, category);
    const gradients = inCategory(worseBackward, category);
    const why = topCause(causesByCategory.get(category));
    if (ops.length || gradients.length) {
      return summaryRow(category, categoryButton(category), [opParagraphs(ops, gradients), why]);
    }
    // An empty row is left out, unless it tells the reader that no op is wrong.
    if (category !== "wrong") return null;
    const hasUnchecked = cells.some((cell) => cell.mark.grade === "unchecked");
    const none = el("p", {}, hasUnchecked ? "None among the ops that were judged." : "None.");
    return summaryRow(category, categoryBadge(category), [none, why]);
  });
  const hasBoldOps = [...forward, ...backward].some(isBetterInF32);
  return [el("dl", { class: "summary" }, rows), otherOpCounts(forward, hasBoldOps)];
}

function summaryRow(category, badge, content) {
  const meaning = el("small", {}, CATEGORIES.get(category).meaning);
  return el("div", { class: category }, el("dt", {}, badge, meaning), el("dd", {}, content));
}

function opParagraphs(ops, gradients) {
  const gradientsTitle = `Gradients of ${gradients.length}${ops.length ? " more" : ""}: `;
  return [
    ops.length > 0 && el("p", {}, `${count(ops.length, "op")}: `, opNameLinks(ops)),
    gradients.length > 0 && el("p", {}, gradientsTitle, opNameLinks(gradients)),
  ];
}

function opNameLinks(cells) {
  const link = (cell) => {
    const name = isBetterInF32(cell) ? el("b", {}, cell.op.name) : cell.op.name;
    return el("a", { href: opHref(cell.op, cell), title: tooltipOf(cell) }, name);
  };
  const named = sortedBy(cells, (cell) => [!isBetterInF32(cell)]).slice(0, MAX_NAMED_OPS);
  const unnamed = cells.length - named.length;
  return [commaSeparated(named.map(link)), unnamed > 0 && ` and ${unnamed} more`];
}

/** Whether a cell has a defect, while the same op gives right answers in f32. */
function isBetterInF32({ op, pass, mark }) {
  const inF32 = unmixedCell(op, pass, "f32")?.mark.category;
  return DEFECT_CATEGORIES.includes(mark.category) && ["limits", "ok"].includes(inF32);
}

function topCause(causes) {
  if (!causes) return null;
  const more = causes.length > 1 && `, and ${count(causes.length - 1, "more cause")} below`;
  return el("p", { class: "why" }, "Why: ", el("q", {}, clip(causes[0].text, 140)), more);
}

function otherOpCounts(cells, hasBoldOps) {
  const others = CATEGORY_NAMES.filter((category) => !NAMED_CATEGORIES.includes(category));
  const buttons = others.flatMap((category) => {
    const opCount = inCategory(cells, category).length;
    const text = `${opCount} ${CATEGORIES.get(category).countLabel}`;
    return opCount ? [categoryButton(category, text), " "] : [];
  });
  if (!buttons.length) return null;
  const hint = el("span", { class: "muted" }, "An op in bold gives right answers in f32.");
  return el("p", { class: "other-ops" }, "The other ops: ", buttons, hasBoldOps && hint);
}

/** A badge that scrolls to its category's section. */
function categoryButton(category, text = CATEGORIES.get(category).label) {
  const attributes = { class: `badge ${category}`, title: CATEGORIES.get(category).meaning };
  return jumpButton(category, attributes, text);
}
