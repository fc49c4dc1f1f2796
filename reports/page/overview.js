// The opening view: what is unsafe, and then every defect under its cause.

const MOST_CAUSES = 40;
const MOST_NAMED = 24;

function overview(target, filter) {
  const cells = opsOf(target, filter).flatMap((op) => op.cells.filter(filter.inScope));
  const matching = cells.filter(filter.cell);
  const causes = causesOf(cells, filter.finding);
  if (!matching.length && !causes.length) return nothingMatches();
  const where = filter.dtypes.length ? ` in ${filter.dtypes.join(", ")}` : "";
  const tiers = groupBy(causes, (cause) => cause.verdict);
  return [
    el("h2", {}, `${target.label}${where}`),
    !state.status && lead(matching, filter),
    mismatchList(matching),
    [...tiers].map(([verdict, causes]) => tier(verdict, causes.flatMap((cause) => cause.cells), causeRows(causes))),
    (filter.dtypes.length === 1 || state.status || !causes.length) && withoutDefects(matching),
    target.device.answers.length > 0 && [
      el("h3", {}, "Where the library's own answer on a dtype differs from what was measured"),
      el("ul", { class: "terms" }, target.device.answers.map((text) => el("li", {}, text))),
    ],
    notCovered(target.run),
  ];
}

/** The answer in a sentence or two. */
function lead(cells, filter) {
  const unsafe = cells.filter((cell) => cell.look.verdict === "unsafe");
  const hasPlain = (op) => op.cells.some((cell) => !cell.place.isMixed);
  const opsIn = (pass) => distinct(unsafe
    .filter(({ op, place }) => place.pass === pass && (!place.isMixed || !hasPlain(op)))
    .map((cell) => cell.op));
  const forward = opsIn("forward");
  const backward = opsIn("backward").filter((op) => !forward.includes(op));
  const named = (ops) => (ops.length && ops.length <= MOST_NAMED && filter.dtypes.length
    ? [": ", joined(ops.map((op) => el("a", { href: opHref(op) }, op.name)), ", "), ". "]
    : ". ");
  const some = filter.dtypes.length ? "" : " in some dtype";
  const subject = forward.length ? `${count(forward.length, "op")} ${forward.length === 1 ? "is" : "are"}` : "No op is";
  return el("p", { class: "lead" },
    state.pass !== "backward" && [el("b", {}, `${subject} unsafe`), some, named(forward)],
    backward.length > 0 && [
      el("b", {}, `${count(backward.length, forward.length ? "more op" : "op")} ${backward.length === 1 ? "has" : "have"} unsafe gradients`),
      named(backward),
    ],
    !filter.dtypes.length && el("span", { class: "quiet" }, "Choose a dtype above to see only what touches it."));
}

function mismatchList(cells) {
  const mismatched = groupBy(cells.filter((cell) => cell.facts.mismatch), (cell) => cell.facts.mismatch);
  return [...mismatched].map(([text, cells]) => el("section", { class: "tier skipped mismatches" },
    el("h3", {}, el("span", { class: "verdict" }, "≠ Mismatch"), text), opChips(cells)));
}

function tier(verdict, cells, content) {
  const ops = count(distinct(cells.map((cell) => cell.op)).length, "op");
  const heading = [verdictBadge(verdict), verdicts.get(verdict), el("span", { class: "quiet" }, ops)];
  return el("section", { class: `tier ${verdict}` }, el("h3", {}, heading), content);
}

function causeRows(causes) {
  const rest = causes.slice(MOST_CAUSES);
  const more = rest.length > 0 && lazyDetails({}, count(rest.length, "more cause"), () => rest.map(causeRow));
  return [causes.slice(0, MOST_CAUSES).map(causeRow), more];
}

function causeRow(cause) {
  const { cell, finding } = bestExample(cause);
  const input = finding.smallest ? ` of ${clip(finding.smallest, 110)}` : "";
  const what = cell.place.pass === "backward" ? `the gradient of ${cell.op.name}` : cell.op.name;
  return el("article", { class: "cause" },
    el("div", {}, opChips(cause.cells), el("p", {}, dtypesOf(cause.cells).join(" "))),
    el("div", {},
      el("h4", {}, !cause.isKnown && newBadge(), clip(cause.text, 300)),
      el("p", {}, el("a", { href: opHref(cell.op, cell) }, "Example"), ` in ${cell.place.dtype}: `,
        el("code", {}, `${what}${input} → ${clip(finding.message, 140)}`))));
}

/** The finding that is quickest to understand. */
function bestExample({ found, verdict }) {
  return sortedBy(found, ({ cell, finding }) => [
    finding.verdict !== verdict, cell.place.pass !== "forward", cell.place.isMixed, !finding.smallest,
    !cell.facts.claimed, finding.smallest.length + finding.message.length,
  ])[0];
}

function withoutDefects(cells) {
  const plain = cells.filter(({ place }) => !place.isMixed && place.pass === (state.pass || "forward"));
  const byVerdict = groupBy(plain, (cell) => cell.look.verdict);
  const clean = verdictNames.slice(rank("right")).filter((verdict) => byVerdict.has(verdict));
  return clean.map((verdict) => tier(verdict, byVerdict.get(verdict), opChips(byVerdict.get(verdict))));
}

function notCovered({ unbound, unknownDtypes }) {
  return Boolean(unbound || unknownDtypes) && el("p", {}, lazyDetails({ class: "quiet" }, "Not covered", () => [
    unbound && el("p", {}, `Standard ops that this backend does not bind: ${unbound}.`),
    unknownDtypes && el("p", {}, `Dtypes of the library that opinfo does not have: ${unknownDtypes}.`),
  ]));
}
