// The findings in an op's view, each with its smallest input and the command that shows it again.

const MAX_LISTED_FINDINGS = 6;

/** A section for each cause, in which the best example is unfolded. */
function findingSections(cells) {
  return causesOf(cells).map((cause) => {
    const example = bestExample(cause);
    const others = cause.defects.filter((defect) => defect !== example);
    const buildOthers = () => others.map((defect) => findingEntry(defect, false));
    const heading = el(
      "h3",
      {},
      categoryBadge(cause.category),
      el("b", {}, !cause.isKnown && newBadge(), cause.text),
      el("span", { class: "muted" }, dtypesOf(cause.cells).join(" ")),
    );
    return el(
      "section",
      { class: `section ${cause.category}` },
      heading,
      findingEntry(example, true),
      cause.defects.length <= MAX_LISTED_FINDINGS
        ? buildOthers()
        : lazyDetails({ class: "finding" }, count(others.length, "more finding"), buildOthers),
    );
  });
}

function findingEntry({ cell, finding }, isOpen) {
  const samples = count(finding.sampleCount || 1, `${finding.family} sample`);
  const summary = [el("code", {}, cell.name), ` ${finding.effect} (${samples})`];
  const field = (label, text, show = (text) => el("pre", {}, text)) =>
    text ? [el("dt", {}, label), el("dd", {}, show(text))] : null;
  return lazyDetails({ class: "finding", open: isOpen && "" }, summary, () =>
    el(
      "dl",
      {},
      field("smallest input", finding.smallestInput),
      field("seen", finding.message),
      field("symptom", finding.symptom),
      field("evidence", finding.evidence),
      field("printed", finding.printed),
      field("rerun", rerunCommand(cell, finding), copyableCommand),
    ),
  );
}

/** Says what was not judged, not sent or not run. Defects can hide there. */
function coverageRemarks(cells) {
  const unchecked = cells.filter((cell) => cell.mark.grade === "unchecked");
  const partlyJudged = cells.filter((cell) => isJudged(cell) && hasUnjudgedSamples(cell));
  const cutShort = cells.filter((cell) => cell.isCutShort);
  const remark = (cells, title, text) =>
    cells.length > 0 && notice("info", title, `In ${cellNames(cells)}, ${text}`);

  const isFreeOfDefects = cells.some(isJudged) && !cells.some((cell) => cell.defects.length);
  const isIncomplete = unchecked.length + partlyJudged.length + cutShort.length > 0;
  const scope = isIncomplete ? " in the samples that were judged" : "";
  return [
    remark(unchecked, "Unchecked.", "the op runs, but opinfo cannot tell whether it is right."),
    remark(cutShort, "Cut short.", "a hang or repeated crashes kept some samples from being sent."),
    isFreeOfDefects && el("p", {}, `No defect was found${scope}.`),
    partlyJudged.length > 0 && unjudgedSamplesRemark(partlyJudged),
    !cells.some(hasRun) && el("p", {}, distinct(cells.map(whyNotRun)).join(" ")),
  ];
}

function unjudgedSamplesRemark(cells) {
  const unjudged = cells.reduce((sum, cell) => sum + cell.unjudgedCount, 0);
  const all = cells.reduce((sum, cell) => sum + cell.sampleCount, 0);
  const text = `${unjudged} of ${count(all, "sample")} ran, but were not judged`;
  return el("p", { class: "footnote" }, `${text} (${cellNames(cells)}).`);
}

function whyNotRun({ mark }) {
  if (mark.grade === "refused") return "It is refused.";
  return mark.grade === "skip" ? `It is ${vocabulary.skip.meaning}.` : "No sample was run.";
}
