// Why the gate failed, and the commands that bless the run.

const MOST_OPEN_FAILURES = 3;
const MOST_FAILURES = 8;

/** The unfiltered findings list every failure, and an op lists its own. Other views link to them. */
function gateFailures() {
  const { target } = filter;
  const failures = failuresOf(target).map(([trial, heading, message]) => {
    const prefix = `${target.device.name}::`;
    const op = trial.startsWith(prefix) ? target.ops.get(trial.slice(prefix.length)) : undefined;
    return { heading, message, op };
  });
  const listed = failures.filter(({ op }) =>
    state.op ? op?.name === state.op : !state.view && !filter.isSet,
  );
  const linked = filter.isComparing ? targets : listed.length < failures.length ? [target] : [];
  return [
    linked.filter(hasFailed).map(failureNotice),
    listed.length > 0 && failureList(listed, target.run),
  ];
}

function failureNotice(target) {
  const failures = failuresOf(target);
  const [[, , message]] = failures;
  const address = href({
    ...NO_FILTERS,
    view: "",
    op: "",
    cell: "",
    on: targets.length > 1 && target.id,
  });
  return notice(
    "failed",
    el(
      "a",
      { href: address },
      `${count(failures.length, "failure")} of the gate`,
      filter.isComparing && ` in ${target.label}`,
    ),
    failures.length > 1 && "The first: ",
    clip(message.split("\n")[0], 160),
  );
}

function failureList(failures, { blessings }) {
  const entry = ({ heading, message, op }, isOpen) => {
    const [first, ...lines] = message.split("\n");
    return lazyDetails(
      { class: "failure", open: isOpen && "" },
      [el("b", {}, heading), " ", first],
      () => [
        failureText(lines),
        op && !state.op && el("a", { href: opHref(op) }, `Open ${op.name}`),
      ],
    );
  };
  const rest = failures.slice(MOST_FAILURES);
  const blessing = blessings.map(([purpose, text]) => [el("p", {}, purpose), command(text)]);
  // In an op's view they are folded, since its findings say the same and must stay in sight.
  return [
    !state.op && el("h2", {}, `${count(failures.length, "failure")} of the gate`),
    failures
      .slice(0, MOST_FAILURES)
      .map((failure, place) => entry(failure, !state.op && place < MOST_OPEN_FAILURES)),
    rest.length > 0 &&
      lazyDetails({}, `${rest.length} more`, () => rest.map((each) => entry(each, false))),
    !state.op && el("div", { class: "blessing" }, blessing),
  ];
}

/** The lines of a failure's message, of which a whole command to rerun it can be copied. */
function failureText(lines) {
  const pieces = lines.join("\n").split(/(?<=^ *rerun:) (.*[^…\n])$/m);
  return pieces.map((piece, place) =>
    place % 2 ? command(piece) : piece.trim() && el("pre", {}, piece.replace(/^\n+|\n+$/g, "")),
  );
}
