// The findings of one op, each with its smallest input and the command that shows it again.

const MOST_FINDINGS = 6;

function findingEntry({ cell, finding }, isOpen) {
  const samples = count(finding.samples || 1, `${finding.family} sample`);
  const summary = [el("code", {}, cell.place.name), ` ${finding.status} in ${samples}`];
  const fact = ([label, text]) => [
    el("dt", {}, label),
    el("dd", {}, label === "rerun" ? command(text) : el("pre", {}, text)),
  ];
  return lazyDetails({ class: "finding", open: isOpen && "" }, summary, () =>
    el(
      "dl",
      {},
      [
        ["smallest input", finding.smallest],
        ["seen", finding.message],
        ["symptom", finding.symptom],
        ["evidence", finding.evidence],
        ["printed", finding.printed],
        ["rerun", rerunCommand(cell, finding)],
      ]
        .filter(([, text]) => text)
        .map(fact),
    ),
  );
}

function findingList(cells) {
  return causesOf(cells).map((cause) => {
    const first = bestExample(cause);
    const others = cause.found.filter((each) => each !== first);
    const entries = () => others.map((each) => findingEntry(each, false));
    return el(
      "section",
      { class: `tier ${cause.verdict}` },
      el(
        "h3",
        {},
        verdictBadge(cause.verdict),
        el("b", {}, !cause.isKnown && newBadge(), cause.text),
        el("span", { class: "quiet" }, dtypesOf(cause.cells).join(" ")),
      ),
      findingEntry(first, true),
      others.length < MOST_FINDINGS
        ? entries()
        : lazyDetails({ class: "finding" }, count(others.length, "more finding"), entries),
    );
  });
}

/** What the findings of some cells leave unsaid: what was not judged, not sent or not run. */
function remarksOnCoverage(cells) {
  const unchecked = withVerdict(cells, "unchecked");
  const judged = cells.filter(isJudged);
  const partly = judged.filter((cell) => cell.facts.unjudged > 0);
  const cutShort = cells.filter((cell) => cell.facts.cutShort);
  const total = (key) => partly.reduce((sum, cell) => sum + cell.facts[key], 0);
  const remark = (cells, first, rest) =>
    cells.length > 0 && notice("unchecked", first, `In ${cellNames(cells)}, ${rest}`);
  const isClean = judged.length > 0 && !cells.some((cell) => cell.defects.length);
  const scope =
    unchecked.length + partly.length + cutShort.length ? " in the samples that were judged" : "";
  return [
    remark(unchecked, "Runs, not judged.", "opinfo cannot tell whether the results are right."),
    remark(cutShort, "Cut short.", "a hang or repeated crashes kept some samples from being sent."),
    isClean && el("p", {}, `No defect was found${scope}.`),
    partly.length > 0 &&
      el(
        "p",
        { class: "aside" },
        `${total("unjudged")} of ${count(total("samples"), "sample")} ran, but were not judged (${cellNames(partly)}).`,
      ),
    !cells.some(hasRun) &&
      el("p", {}, distinct(cells.map((cell) => `It is ${cell.look.meaning}.`)).join(" ")),
  ];
}
