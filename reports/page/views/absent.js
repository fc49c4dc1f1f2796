// Explains why the page lacks something that the reader asked for.

/** The reasons that some runs give for not finding a device. */
function whyDeviceIsAbsent(runs, deviceName) {
  return runs.flatMap((run) => {
    const prefix = runs.length > 1 ? `${run.backend}: ` : "";
    const absent = run.absentDevices.filter(({ name }) => name === deviceName);
    return absent.map(({ description }) => ` ${prefix}${clip(description, 200)}.`);
  });
}

/** A notice that a key of the address is ignored, since it names nothing on this page. */
function ignoredKeyNotice([key, value]) {
  if (key === "on") {
    const [backend, device] = value.split("/");
    return notice(
      "warning",
      `This page has no results for “${clip(value, 100)}”.`,
      !filter.isComparing && `It shows ${filter.target.label} instead.`,
      whyDeviceIsAbsent(
        runs.filter((run) => run.backend === backend),
        device,
      ),
    );
  }
  const noun = key === "group" ? "op group" : key;
  const what = ADDRESS_KEYS.includes(key) ? `${noun} “${value}”` : `setting “${key}”`;
  const sentence = `This page has no ${clip(what, 100)}.`;
  return notice("warning", sentence, "That part of the address is ignored.");
}

/** Takes the place of an op's view if the target has no such op. */
function absentOpNotice(target, name) {
  const contains = (a, b) => normalize(a).includes(normalize(b));
  const similar = [...target.ops.values()].filter(
    (op) => contains(op.name, name) || contains(name, op.name),
  );
  const links = commaSeparated(similar.map((op) => opLink(op)));
  return [
    notice("warning", `${target.label} has no cell of this op.`, whyOpIsAbsent(target, name)),
    similar.length > 0 && el("p", {}, "Similar names: ", links),
  ];
}

function whyOpIsAbsent(target, name) {
  const gap = gapOf(target, name);
  const isAnOp = opNames.includes(name) || target.run.unboundOps.includes(name);
  if (!isAnOp && gap !== GAPS.notRun) return "No run on this page has an op of that name.";
  if (gap === GAPS.noCell) return "It is not in this part of a run.";
  return `It is ${gap.text}: ${gap.meaning}.`;
}

/** Lists the ops and dtypes that were never probed. It is unfolded if the search names an op. */
function notCovered({ run, device }) {
  const prefix = `${device.name}::`;
  const missingTrials = run.missingTrials.filter((trial) => trial.startsWith(prefix));
  const lists = [
    ["Standard ops that the adapter does not bind", run.unboundOps],
    ["Ops that the run left out", missingTrials.map((trial) => trial.slice(prefix.length))],
    ["Dtypes and block formats that no device lists", run.unlistedDtypes],
    ["Dtypes of the library that opinfo does not have", run.unknownDtypes],
  ];
  const lines = lists.flatMap(([title, names]) => {
    const matching = names.filter(filter.matchesName);
    return matching.length ? [`${title}: ${matching.join(", ")}.`] : [];
  });
  if (!lines.length) return null;
  const attributes = { class: "not-covered", open: filter.opWords.length > 0 && "" };
  return lazyDetails(attributes, "Not covered", () => lines.map((line) => el("p", {}, line)));
}

/** Replaces an empty list. It says why nothing matches, and which targets have matches. */
function noMatchesView() {
  const { target } = filter;
  const lead = (...content) => el("p", { class: "lead" }, content);
  if (!filter.isSet) return [lead(`No cell was probed in ${shownLabels()}.`), notCovered(target)];

  const matchesElsewhere = targets.map((other) => {
    const opCount = opsOf(filter.cellsOf(other)).length;
    const link = el("a", { href: hrefWith(controlChanges("on", other.id)) }, other.label);
    return opCount > 0 && el("li", {}, link, ` has ${count(opCount, "op")} with matches.`);
  });
  return [
    lead(whyNothingMatches(), " ", el("a", { href: hrefWith(NO_FILTERS) }, "Clear the filters")),
    el("ul", { class: "notes" }, matchesElsewhere),
    filter.opWords.length > 0 && notCovered(target),
  ];
}

const shownLabels = () => filter.shownTargets.map((target) => target.label).join(", ");

function whyNothingMatches() {
  const { shownTargets, dtypes, words } = filter;
  if (!shownTargets.length) {
    const devices = words.filter(({ kind }) => kind === "device");
    const reasons = devices.map(({ value }) => whyDeviceIsAbsent(runs, value));
    return ["This page has no results for that backend and device.", reasons];
  }
  const probed = inDtypeOrder(shownTargets.flatMap(({ cells }) => cells.flatMap(searchedDtypes)));
  const unprobed = dtypes.filter((dtype) => !probed.includes(dtype));
  return [
    `No op of ${shownLabels()} matches.`,
    unprobed.length > 0 && ` Nothing was probed in ${unprobed.join(", ")}.`,
  ];
}
