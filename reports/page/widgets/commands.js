// Commands that a reader can copy into a shell.

/** Quotes a word for a POSIX shell, if it needs quoting. */
function shellWord(word) {
  return /^[\w\-./:,=+@]+$/.test(word) ? word : `'${word.split("'").join("'\\''")}'`;
}

/** The command that shows a finding again, filled in from its run's template. */
function rerunCommand(cell, finding) {
  const { run, device } = cell.op.target;
  const values = {
    "{sample}": [cell.name, finding.family, finding.firstSample].filter(Boolean).join("/"),
    "{trial}": `${run.backend}::${device.name}::${cell.op.name}`,
  };
  // A finding that names no sample may show only when the trial's other cells run too.
  const template = finding.firstSample
    ? run.rerunTemplate
    : run.rerunTemplate.replace("OPINFO_SAMPLE={sample} ", "");
  return template.replace(/\{sample\}|\{trial\}/g, (name) => shellWord(values[name]));
}

function copyButton(source) {
  const button = el("button", { type: "button" }, "Copy");
  button.addEventListener("click", () => {
    // Some browsers deny a local file the clipboard. The reader can then copy the selection.
    getSelection().selectAllChildren(source);
    navigator.clipboard?.writeText(source.textContent).then(
      () => setChildren(button, "Copied"),
      () => {},
    );
  });
  return button;
}

function copyableCommand(text) {
  const source = el("pre", {}, text);
  return el("div", { class: "command" }, source, copyButton(source));
}
