// The Findings view, on which the page opens. It lists a target's ops by category, worst first,
// with each defect under its cause.

const MAX_LISTED_CAUSES = 40;
const MAX_UNFOLDED_MISMATCHES = 60;

function overview() {
  const { target, dtypes } = filter;
  const cells = filter.cellsOf(target);
  const causes = groupBy(causesOf(cells, filter.matchesDefect), (cause) => cause.category);
  const representatives = representativeCells(cells, filter.pass || "forward");
  const hasSummary = dtypes.length === 1 && !filter.picksByOutcome;
  const title = dtypes.length ? `${target.label} in ${dtypes.join(", ")}` : target.label;
  const hint = "Choose a dtype above to see which ops to beware of.";
  const content = [
    el("h2", {}, title, !filter.isSet && el("small", { class: "muted" }, hint)),
    hasSummary && dtypeSummary(cells, causes),
    mismatchSections(cells),
    hasSummary && causes.size > 0 && el("h2", {}, "Why"),
    CATEGORY_NAMES.map((name) =>
      categorySection(name, causes.get(name) ?? [], cells, representatives),
    ),
    cutShortSection(cells),
    !filter.picksByOutcome && contradictionList(target.device),
    notCovered(target),
  ];
  return { listedOps: opsOf(cells), content };
}

/** A section that is not one of the categories, and so has no colour. */
function neutralSection(attributes, label, meaning, content) {
  const heading = el("h3", {}, el("span", { class: "badge" }, label), meaning);
  return el("section", { class: "section neutral", ...attributes }, heading, content);
}

function mismatchSections(cells) {
  const mismatched = cells.filter((cell) => cell.mismatch);
  return [...groupBy(mismatched, (cell) => cell.mismatch)].map(([mismatch, cells]) => {
    const chips =
      cells.length > MAX_UNFOLDED_MISMATCHES
        ? lazyDetails({}, count(cells.length, "cell"), () => opChips(cells))
        : opChips(cells);
    return neutralSection({}, "mismatch", mismatch, chips);
  });
}

function cutShortSection(cells) {
  const cutShort = cells.filter((cell) => cell.isCutShort);
  if (!cutShort.length) return null;
  const meaning = "some samples were never sent, so these may have more defects";
  return neutralSection({ id: "cut-short" }, "cut short", meaning, opRows(cutShort));
}

function contradictionList({ contradictions }) {
  if (!contradictions.length) return null;
  return [
    el("h3", {}, "Where the library's own answer on a dtype differs from what was measured"),
    el(
      "ul",
      { class: "notes" },
      contradictions.map((text) => el("li", {}, text)),
    ),
  ];
}

/** Lists a category's causes, and then those of its cells that no cause accounts for. */
function categorySection(category, causes, cells, representatives) {
  // A constraint or a workaround is a limit too, though it is not a defect.
  const withRequirements = category === "limits" ? cells.filter((cell) => cell.requirements) : [];
  const explained = new Set([...causes.flatMap((cause) => cause.cells), ...withRequirements]);
  let others = inCategory(cells, category).filter((cell) => !explained.has(cell));

  // Most gradients and mixed signatures are ok or refused, and listing them would bury the rest.
  const isBulky = ["ok", "refused"].includes(category);
  if (isBulky) {
    const [kept, representedOps] = [new Set(representatives), new Set(opsOf(representatives))];
    others = others.filter((cell) => kept.has(cell) || !representedOps.has(cell.op));
  }
  const opCount = opsOf([...explained, ...others]).length;
  if (!opCount) return null;

  const countText = sectionCount(opCount, inCategory(representatives, category), isBulky);
  const heading = el(
    "h3",
    {},
    categoryBadge(category),
    CATEGORIES.get(category).meaning,
    el("span", { class: "muted" }, countText),
  );
  const isFolded = isBulky && !filter.isSet;
  return el(
    "section",
    { class: `section ${category}`, id: category, tabindex: -1 },
    heading,
    requirementRows(withRequirements),
    causeRows(causes),
    isFolded ? lazyDetails({}, "In which dtypes", () => opRows(others)) : opRows(others),
  );
}

/** A section's count of ops. In one dtype, it begins with the number on that dtype's card. */
function sectionCount(opCount, representatives, isBulky) {
  if (filter.dtypes.length !== 1) return count(opCount, "op") + (isBulky ? ", in some dtypes" : "");
  const extra = opCount - representatives.length;
  if (!representatives.length || extra <= 0) return count(opCount, "op");
  const reasons = "a gradient, mixed dtypes or a second defect";
  return `${count(representatives.length, "op")}, and ${extra} more for ${reasons}`;
}

/** The ops of some cells. If several dtypes are shown, ops with the same dtypes share a row. */
function opRows(cells) {
  if (filter.dtypes.length === 1) return cells.length > 0 && opChips(cells);
  const cellsByOp = groupBy(cells, (cell) => cell.op).values();
  const rows = groupBy(cellsByOp, (cells) => dtypesOf(cells).join(" "));
  return sortedBy(rows, ([, ops]) => [-ops.length]).map(([dtypes, ops]) =>
    el("div", { class: "cause" }, el("p", {}, `in ${dtypes}`), opChips(ops.flat())),
  );
}

/** A row with some ops on the left, a few words below them, and an explanation on the right. */
function explainedRow(cells, remarks, ...explanation) {
  const remark = remarks.filter(Boolean).join(" · ");
  return el(
    "article",
    { class: "cause" },
    el("div", {}, opChips(cells), remark && el("p", {}, remark)),
    el("div", {}, explanation),
  );
}

function requirementRows(cells) {
  return [...groupBy(cells, (cell) => cell.requirements)].map(([requirements, cells]) => {
    const dtypes = filter.dtypes.length !== 1 && dtypesOf(cells).join(" ");
    return explainedRow(cells, [dtypes], el("h4", {}, requirements));
  });
}

function causeRows(causes) {
  const rest = causes.slice(MAX_LISTED_CAUSES);
  return [
    causes.slice(0, MAX_LISTED_CAUSES).map(causeRow),
    rest.length > 0 && lazyDetails({}, count(rest.length, "more cause"), () => rest.map(causeRow)),
  ];
}

function causeRow(cause) {
  const { cell, finding } = bestExample(cause);
  // "wrong" and "imprecise" say what happens. Another category may mean a crash, a hang or more.
  const effect = !["wrong", "imprecise"].includes(cause.category) && finding.effect;
  const dtypes =
    filter.dtypes.length === 1 ? comparedWithF32(cause) : dtypesOf(cause.cells).join(" ");
  const link = el("a", { href: opHref(cell.op, cell) }, `${cell.name} ${cell.op.name}`);
  const input = finding.smallestInput && `(${clip(finding.smallestInput, 90)})`;
  return explainedRow(
    cause.cells,
    [effect, dtypes],
    el("h4", {}, !cause.isKnown && newBadge(), clip(cause.text, 300)),
    el("p", {}, el("code", {}, link, input)),
    el("p", {}, el("code", { class: "seen" }, `→ ${clip(finding.message, 140)}`)),
  );
}

/** Says whether the same ops have this cause in f32 too, and so whether a cast would help. */
function comparedWithF32(cause) {
  const inF32 = unmixed(cause.cells).map(({ op, pass }) => unmixedCell(op, pass, "f32"));
  const measured = inF32.filter((cell) => cell && hasRun(cell));
  if (filter.dtypes[0] === "f32" || !measured.length) return null;
  const affected = measured.filter(({ findings }) =>
    findings.some((finding) => finding.cause === cause.text),
  );
  if (!affected.length) return "not in f32";
  return affected.length === measured.length ? "in f32 too" : "partly in f32 too";
}
