// The opening view: the ops to beware of, and then every defect under its cause.

const MOST_CAUSES = 40;
const MOST_MISMATCHES = 60;

function overview() {
  const { target, dtypes } = filter;
  const cells = filter.cellsOf(target);
  const tiers = groupBy(causesOf(cells, filter.defect), (cause) => cause.verdict);
  const main = mainCells(cells, filter.pass || "forward");
  const where = dtypes.length ? ` in ${dtypes.join(", ")}` : "";
  const hasGlance = dtypes.length === 1 && !filter.isSelective;
  const content = [
    el(
      "h2",
      {},
      `${target.label}${where}`,
      !filter.isSet &&
        el("small", { class: "quiet" }, "Choose a dtype above to see which ops are safe in it."),
    ),
    hasGlance && glance(cells, tiers),
    mismatchList(cells),
    hasGlance && tiers.size > 0 && el("h2", {}, "Why"),
    verdictNames.map((verdict) => tier(verdict, tiers.get(verdict) ?? [], cells, main)),
    cutShortList(cells),
    target.device.answers.length > 0 &&
      !filter.isSelective && [
        el("h3", {}, "Where the library's own answer on a dtype differs from what was measured"),
        el(
          "ul",
          { class: "terms" },
          target.device.answers.map((text) => el("li", {}, text)),
        ),
      ],
    notCovered(target),
  ];
  return { ops: opsOf(cells), content };
}

function mismatchList(cells) {
  const mismatched = groupBy(
    cells.filter((cell) => cell.facts.mismatch),
    (cell) => cell.facts.mismatch,
  );
  return [...mismatched].map(([text, cells]) =>
    el(
      "section",
      { class: "tier skipped" },
      el("h3", {}, el("span", { class: "verdict" }, "≠ Mismatch"), text),
      cells.length > MOST_MISMATCHES
        ? lazyDetails({}, count(cells.length, "cell"), () => opChips(cells))
        : opChips(cells),
    ),
  );
}

function cutShortList(cells) {
  const cutShort = cells.filter((cell) => cell.facts.cutShort);
  const meaning = "some samples were never sent, so these may have more defects";
  return (
    cutShort.length > 0 &&
    el(
      "section",
      { class: "tier skipped", id: "cut-short" },
      el("h3", {}, el("span", { class: "verdict" }, "† Cut short"), meaning),
      rowsByDtypes(cutShort),
    )
  );
}

/** A verdict's causes, and then its cells that no cause accounts for. `main` is part of `cells`. */
function tier(verdict, causes, cells, main) {
  const explained = new Set(causes.flatMap((cause) => cause.cells));
  const [isMain, hasMain] = [new Set(main), new Set(opsOf(main))];
  // Most gradients and mixed signatures are right or refused, and would bury the rest.
  const isPlentiful = ["right", "refused"].includes(verdict);
  const others = withVerdict(cells, verdict).filter(
    (cell) => !explained.has(cell) && (!isPlentiful || isMain.has(cell) || !hasMain.has(cell.op)),
  );
  const ops = opsOf([...explained, ...others]).length;
  if (!ops) return null;
  const own = filter.dtypes.length === 1 ? withVerdict(main, verdict).length : ops;
  const tally =
    own && own < ops
      ? `${count(own, "op")}, and ${ops - own} more for a gradient, mixed dtypes or a second defect`
      : count(ops, "op") + (isPlentiful && filter.dtypes.length !== 1 ? ", in some dtypes" : "");
  const rows = () => rowsByDtypes(others);
  return el(
    "section",
    { class: `tier ${verdict}`, id: verdict, tabindex: -1 },
    el(
      "h3",
      {},
      verdictBadge(verdict),
      verdicts.get(verdict),
      el("span", { class: "quiet" }, tally),
    ),
    causeRows(causes, filter.dtypes),
    isPlentiful && !filter.isSet ? lazyDetails({}, "In which dtypes", rows) : rows(),
  );
}

/** The ops of some cells. Where several dtypes are shown, each row says which it means. */
function rowsByDtypes(cells) {
  if (filter.dtypes.length === 1) return cells.length > 0 && opChips(cells);
  const ops = groupBy(cells, (cell) => cell.op).values();
  const rows = groupBy(ops, (cells) => dtypesOf(cells).join(" "));
  return sortedBy(rows, ([, ops]) => [-ops.length]).map(([dtypes, ops]) =>
    el("div", { class: "cause" }, el("p", {}, `in ${dtypes}`), opChips(ops.flat())),
  );
}

function causeRows(causes, dtypes) {
  const row = (cause) =>
    causeRow(
      cause,
      dtypes.length === 1 ? againstF32(cause, dtypes[0]) : dtypesOf(cause.cells).join(" "),
    );
  const rest = causes.slice(MOST_CAUSES);
  const more =
    rest.length > 0 && lazyDetails({}, count(rest.length, "more cause"), () => rest.map(row));
  return [causes.slice(0, MOST_CAUSES).map(row), more];
}

/** Whether f32 is a way out, where it was measured. */
function againstF32({ cells, text }, dtype) {
  const twins = cells
    .filter(({ place }) => !place.isMixed)
    .map(({ op, place }) => plainCell(op, place.pass, "f32"));
  const measured = twins.filter((twin) => twin && hasRun(twin));
  if (dtype === "f32" || !measured.length) return null;
  const sharing = measured.filter((twin) =>
    twin.facts.findings.some((finding) => finding.cause === text),
  );
  return !sharing.length
    ? "not in f32"
    : sharing.length === measured.length
      ? "in f32 too"
      : "partly in f32 too";
}

function causeRow(cause, extent) {
  const { cell, finding } = bestExample(cause);
  const input = finding.smallest ? `(${clip(finding.smallest, 90)})` : "";
  return el(
    "article",
    { class: "cause" },
    el("div", {}, opChips(cause.cells), extent && el("p", {}, extent)),
    el(
      "div",
      {},
      el("h4", {}, !cause.isKnown && newBadge(), clip(cause.text, 300)),
      el(
        "p",
        {},
        el(
          "code",
          {},
          el("a", { href: opHref(cell.op, cell) }, `${cell.place.name} ${cell.op.name}`),
          input,
        ),
      ),
      el("p", {}, el("code", { class: "seen" }, `→ ${clip(finding.message, 140)}`)),
    ),
  );
}
