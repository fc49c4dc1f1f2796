// What the page says of things that it does not have.

/** Why a place in a table has no cell. */
const GAPS = {
  notBound: {
    text: "not bound",
    meaning: "the adapter has no such op, so the library was never asked",
  },
  notRun: { text: "not run", meaning: "the run left the op out" },
  noCell: { text: "–", meaning: "no such signature was probed" },
};

function gapOf({ run, device, ops }, name) {
  if (ops.has(name)) return GAPS.noCell;
  if (run.notRun.includes(`${device.name}::${name}`)) return GAPS.notRun;
  return run.unbound.includes(name) || !run.part ? GAPS.notBound : GAPS.noCell;
}

const gapMark = ({ text, meaning }) => el("span", { class: "mark gap", title: meaning }, text);

/** What some runs say of a device that they did not find. */
const absenceOf = (runs, device) =>
  runs.flatMap((run) =>
    run.absent
      .filter((line) => line.startsWith(`Device ${device} `))
      .map((line) => ` ${runs.length > 1 ? `${run.backend}: ` : ""}${clip(line, 200)}.`),
  );

/** A notice for a key and value of the address that name nothing on this page. */
function unknownPart([key, value]) {
  if (key !== "on") {
    const nouns = new Map([["group", "op family"]]);
    const what = KEYS.includes(key) ? `${nouns.get(key) ?? key} “${value}”` : `setting “${key}”`;
    return notice(
      "imprecise",
      `This page has no ${clip(what, 100)}.`,
      "That part of the address is ignored.",
    );
  }
  const [backend, device] = value.split("/");
  return notice(
    "imprecise",
    `This page has no results for “${clip(value, 100)}”.`,
    !filter.isComparing && `It shows ${filter.target.label} instead.`,
    absenceOf(
      runs.filter((run) => run.backend === backend),
      device,
    ),
  );
}

function absentOp(target, name) {
  const gap = gapOf(target, name);
  const isAnOp = opNames.includes(name) || target.run.unbound.includes(name) || gap === GAPS.notRun;
  const similar = [...target.ops.values()].filter(
    (op) => bare(op.name).includes(bare(name)) || bare(name).includes(bare(op.name)),
  );
  const reason = isAnOp
    ? `It is ${gap === GAPS.noCell ? "not in this part of a run" : `${gap.text}: ${gap.meaning}`}.`
    : "No run on this page has an op of that name.";
  return [
    notice("imprecise", `${target.label} has no cell of this op.`, reason),
    similar.length > 0 &&
      el(
        "p",
        {},
        "Similar names: ",
        joined(
          similar.map((op) => el("a", { href: opHref(op) }, op.name)),
          ", ",
        ),
      ),
  ];
}

/** The ops that were not probed at all. Those that the search names are not folded away. */
function notCovered({ run, device }) {
  const prefix = `${device.name}::`;
  const notRun = run.notRun
    .filter((trial) => trial.startsWith(prefix))
    .map((trial) => trial.slice(prefix.length));
  const lines = [
    ["Standard ops that the adapter does not bind", run.unbound.filter(filter.hasName)],
    ["Ops that the run left out", notRun.filter(filter.hasName)],
    ["Dtypes of the library that opinfo does not have", run.unknownDtypes.filter(filter.hasName)],
  ].filter(([, names]) => names.length);
  const attributes = { class: "not-covered", open: filter.names.length > 0 && "" };
  return (
    lines.length > 0 &&
    lazyDetails(attributes, "Not covered", () =>
      lines.map(([title, names]) => el("p", {}, `${title}: ${names.join(", ")}.`)),
    )
  );
}

/** Stands in place of an empty list, with the reason where there is one, and the ways on. */
function nothingMatches() {
  const { target, shownTargets, dtypes, searched } = filter;
  const lacking = dtypes.filter(
    (dtype) => !shownTargets.some(({ cells }) => dtypesOf(cells).includes(dtype)),
  );
  const devices = searched.filter(({ kind }) => kind === "device");
  const elsewhere = (each) => {
    const ops = opsOf(filter.cellsOf(each)).length;
    const link = el("a", { href: href(choice("on", each.id)) }, each.label);
    return ops > 0 && el("li", {}, link, ` has ${count(ops, "op")} with matches.`);
  };
  const where = shownTargets.map((each) => each.label).join(", ");
  if (!filter.isSet)
    return [el("p", { class: "lead" }, `No cell was probed in ${where}.`), notCovered(target)];
  return [
    el(
      "p",
      { class: "lead" },
      where
        ? `No op of ${where} matches.`
        : "This page has no results for that backend and device.",
      where
        ? lacking.length > 0 && ` Nothing was probed in ${lacking.join(", ")}.`
        : devices.map(({ value }) => absenceOf(runs, value)),
      " ",
      el("a", { href: href(NO_FILTERS) }, "Clear the filters"),
    ),
    el("ul", { class: "terms" }, targets.map(elsewhere)),
    filter.names.length > 0 && notCovered(target),
  ];
}
