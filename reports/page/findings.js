// The findings of one op, each with its smallest input and the command that shows it again.

const MOST_FINDINGS = 6;

function shellWord(word) {
  return /^[\w\-./:,=+@]+$/.test(word) ? word : `'${word.split("'").join("'\\''")}'`;
}

function rerunCommand({ op, place }, finding) {
  const { run, device } = op.target;
  const given = {
    "{sample}": [place.name, finding.family, finding.sample].filter(Boolean).join("/"),
    "{trial}": `${run.backend}::${device.name}::${op.name}`,
  };
  return run.rerun.replace(/\{sample\}|\{trial\}/g, (name) => shellWord(given[name]));
}

/** Selects the text too, for browsers that keep a local file from the clipboard. */
function copyButton(source) {
  const button = el("button", { type: "button" }, "Copy");
  button.addEventListener("click", () => {
    getSelection().selectAllChildren(source);
    navigator.clipboard?.writeText(source.textContent).then(
      () => fill(button, "Copied"),
      () => {},
    );
  });
  return button;
}

function findingEntry({ cell, finding }, isOpen) {
  const samples = count(finding.samples || 1, `${finding.family} sample`);
  const summary = [el("code", {}, cell.place.name), ` ${finding.status} in ${samples}`];
  const fact = ([label, text]) => {
    const value = el("pre", {}, text);
    return [el("dt", {}, label), el("dd", {}, value, label === "rerun" && copyButton(value))];
  };
  return lazyDetails({ class: "finding", open: isOpen && "" }, summary, () =>
    el(
      "dl",
      {},
      [
        ["smallest input", finding.smallest],
        ["seen", finding.message],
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
