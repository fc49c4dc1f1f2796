// Says why the gate failed, and offers the commands that bless the run.

const MAX_UNFOLDED_FAILURES = 3;
const MAX_LISTED_FAILURES = 8;

/**
 * The Findings view lists every failure if no filter is set, and an op's view lists that op's
 * failures. Wherever some failure is not listed, a notice links to the whole list.
 */
function gateFailures() {
  const { target } = filter;
  const prefix = `${target.device.name}::`;
  const opOf = (trial) => trial.startsWith(prefix) && target.ops.get(trial.slice(prefix.length));
  const failures = failuresOf(target).map((failure) => ({ ...failure, op: opOf(failure.trial) }));
  const listed = failures.filter(({ op }) =>
    address.op ? op?.name === address.op : !address.view && !filter.isSet,
  );
  const unlistedTargets = listed.length < failures.length ? [target] : [];
  return [
    (filter.isComparing ? targets.filter(hasFailed) : unlistedTargets).map(failureNotice),
    listed.length > 0 && failureList(listed, target.run),
  ];
}

function failureNotice(target) {
  const failures = failuresOf(target);
  const on = targets.length > 1 && target.id;
  const link = el(
    "a",
    { href: hrefWith({ ...NO_FILTERS, view: "", op: "", cell: "", on }) },
    `${count(failures.length, "failure")} of the gate`,
    filter.isComparing && ` in ${target.label}`,
  );
  const [firstLine] = failures[0].message.split("\n");
  return notice("error", link, failures.length > 1 && "The first: ", clip(firstLine, 160));
}

function failureList(failures, run) {
  // In an op's view the failures stay folded. Its findings say the same, and must stay in sight.
  const unfolded = address.op ? 0 : MAX_UNFOLDED_FAILURES;
  const [first, rest] = [
    failures.slice(0, MAX_LISTED_FAILURES),
    failures.slice(MAX_LISTED_FAILURES),
  ];
  const buildRest = () => rest.map((failure) => failureEntry(failure, false));
  const entries = [
    first.map((failure, index) => failureEntry(failure, index < unfolded)),
    rest.length > 0 && lazyDetails({}, `${rest.length} more`, buildRest),
  ];
  if (address.op) return entries;

  const blessing = ({ purpose, command }) => [el("p", {}, purpose), copyableCommand(command)];
  return [
    el("h2", {}, `${count(failures.length, "failure")} of the gate`),
    entries,
    el("div", { class: "blessing" }, run.blessCommands.map(blessing)),
  ];
}

function failureEntry({ heading, message, op }, isOpen) {
  const [firstLine, ...otherLines] = message.split("\n");
  const summary = [el("b", {}, heading), " ", firstLine];
  return lazyDetails({ class: "failure", open: isOpen && "" }, summary, () => [
    withCopyableReruns(otherLines.join("\n")),
    op && !address.op && opLink(op, `Open ${op.name}`),
  ]);
}

/** Shows a failure's message with a Copy button for each `rerun:` command that was not clipped. */
function withCopyableReruns(message) {
  // The pattern captures the command, so the pieces alternate between text and commands.
  const pieces = message.split(/(?<=^ *rerun:) (.*[^…\n])$/m);
  return pieces.map((piece, index) =>
    index % 2
      ? copyableCommand(piece)
      : piece.trim() && el("pre", {}, piece.replace(/^\n+|\n+$/g, "")),
  );
}
