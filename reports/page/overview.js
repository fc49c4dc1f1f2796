// The opening view: the ops to beware of, and then every defect under its cause.

const MOST_CAUSES = 40;
const MOST_MISMATCHES = 60;

function overview(target, filter) {
  const cells = opsOf(target, filter).flatMap((op) => op.cells.filter(filter.inScope));
  const matching = cells.filter(filter.cell);
  const causes = causesOf(cells, filter.finding);
  if (!matching.length && !causes.length) return nothingMatches();
  const where = filter.dtypes.length ? ` in ${filter.dtypes.join(", ")}` : "";
  const tiers = groupBy(causes, (cause) => cause.verdict);
  return [
    el(
      "h2",
      {},
      `${target.label}${where}`,
      !where &&
        el("small", { class: "quiet" }, "Choose a dtype above to see which ops are safe in it."),
    ),
    filter.dtypes.length === 1 && !state.status && glance(matching, tiers),
    mismatchList(matching),
    causes.length > 0 && filter.dtypes.length === 1 && el("h2", {}, "Why"),
    [...tiers].map(([verdict, causes]) =>
      tier(
        verdict,
        causes.flatMap((cause) => cause.cells),
        causeRows(causes, filter.dtypes),
      ),
    ),
    (filter.dtypes.length === 1 || state.status || !causes.length) && withoutDefects(matching),
    target.device.answers.length > 0 && [
      el("h3", {}, "Where the library's own answer on a dtype differs from what was measured"),
      el(
        "ul",
        { class: "terms" },
        target.device.answers.map((text) => el("li", {}, text)),
      ),
    ],
    notCovered(target.run),
  ];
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

function tier(verdict, cells, content) {
  const ops = count(distinct(cells.map((cell) => cell.op)).length, "op");
  const heading = [
    verdictBadge(verdict),
    verdicts.get(verdict),
    el("span", { class: "quiet" }, ops),
  ];
  return el(
    "section",
    { class: `tier ${verdict}`, id: verdict, tabindex: -1 },
    el("h3", {}, heading),
    content,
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

/** The finding that is quickest to understand. */
function bestExample({ found, verdict }) {
  return sortedBy(found, ({ cell, finding }) => [
    finding.verdict !== verdict,
    cell.place.pass !== "forward",
    cell.place.isMixed,
    !finding.smallest,
    !COMMON_DTYPES.includes(cell.place.dtype),
    !cell.facts.claimed,
    finding.smallest.length + finding.message.length,
  ])[0];
}

function withoutDefects(cells) {
  const byVerdict = groupBy(
    tellingCells(cells, state.pass || "forward"),
    (cell) => cell.look.verdict,
  );
  const clean = verdictNames.slice(rank("right")).filter((verdict) => byVerdict.has(verdict));
  return clean.map((verdict) =>
    tier(verdict, byVerdict.get(verdict), opChips(byVerdict.get(verdict))),
  );
}

function notCovered({ unbound, unknownDtypes }) {
  return (
    Boolean(unbound || unknownDtypes) &&
    el(
      "p",
      {},
      lazyDetails({ class: "quiet" }, "Not covered", () => [
        unbound && el("p", {}, `Standard ops that this backend does not bind: ${unbound}.`),
        unknownDtypes &&
          el("p", {}, `Dtypes of the library that opinfo does not have: ${unknownDtypes}.`),
      ]),
    )
  );
}
