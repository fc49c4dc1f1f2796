// Commands that a reader can copy into a shell.

function shellWord(word) {
  return /^[\w\-./:,=+@]+$/.test(word) ? word : `'${word.split("'").join("'\\''")}'`;
}

function rerunCommand({ op, place }, finding) {
  const { run, device } = op.target;
  const given = {
    "{sample}": [place.name, finding.family, finding.sample].filter(Boolean).join("/"),
    "{trial}": `${run.backend}::${device.name}::${op.name}`,
  };
  // A finding that names no sample may need the trial's other cells.
  const template = finding.sample ? run.rerun : run.rerun.replace("OPINFO_SAMPLE={sample} ", "");
  return template.replace(/\{sample\}|\{trial\}/g, (name) => shellWord(given[name]));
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

function command(text) {
  const source = el("pre", {}, text);
  return el("div", { class: "command" }, source, copyButton(source));
}
