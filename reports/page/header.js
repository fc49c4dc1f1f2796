// What stands above every view: the circumstances, the failures of the gate, and the filters.

const MOST_FAILURES = 5;

function tab(key, text, isCurrent, changes) {
  return el(
    "a",
    { href: href(changes), "aria-current": isCurrent && "true", "data-key": key },
    text,
  );
}

function drawHeader(target) {
  const isComparing = state.view === "compare" && !state.op;
  const title = isComparing
    ? distinct(runs.map((run) => run.backend)).join(", ")
    : target.run.title;
  fill(byId("title"), title);
  document.title = `${state.op ? `${state.op} in ` : ""}${title}: measured dtype support`;

  byId("targets").hidden = targets.length < 2 || isComparing;
  fill(
    byId("targets"),
    targets.map((each) =>
      tab(
        each.id,
        [each.label, hasFailed(each) && el("b", {}, " ✗ gate failed")],
        each === target,
        { on: each.id, cell: "" },
      ),
    ),
  );
  fill(
    byId("about"),
    dataOf("unreadable").map((error) => notice("risky", "A file is left out.", error)),
    isComparing ? targets.map(inBrief) : circumstances(target),
  );

  const views = [
    ["", "Findings"],
    ["grid", "Grid"],
    ...(targets.length > 1 ? [["compare", "Side by side"]] : []),
  ];
  fill(
    byId("views"),
    views.map(([view, text]) =>
      tab(text, text, !state.op && view === state.view, { view, op: "", cell: "" }),
    ),
  );
}

const notice = (verdict, first, rest) =>
  el("p", { class: `notice ${verdict}` }, el("b", {}, first), " ", rest);

const setting = ({ run, device }) => [
  el(device.software ? "b" : "span", {}, device.line),
  ` Run with ${run.setting}.`,
];

function inBrief(target) {
  const { title, part } = target.run;
  return el(
    "p",
    {},
    `${title}. `,
    setting(target),
    part && [" ", el("b", {}, part[0]), ` ${part[1]}`],
  );
}

function circumstances(target) {
  const { part, absent } = target.run;
  const gate = hasFailed(target)
    ? "The gate failed."
    : "No trial failed the gate, which lets known defects pass.";
  return [
    part && notice("imprecise", ...part),
    el("p", {}, setting(target), ` ${gate}`),
    absent.length > 0 && el("p", {}, absent.map((line) => clip(line, 200)).join(" · ")),
  ];
}

function drawFailures(target, filter) {
  const prefix = `${target.device.name}::`;
  const failures = failuresOf(target).map(([trial, heading, message]) => {
    const op = trial.startsWith(prefix) ? target.ops.get(trial.slice(prefix.length)) : undefined;
    return { heading, message, op };
  });
  const isShown = ({ op }) =>
    state.op ? op?.name === state.op : !state.view && (!op || filter.op(op));
  const shown = failures.filter(isShown);
  const entry = ({ heading, message, op }) =>
    lazyDetails(
      { class: "failure", open: shown.length === 1 && "" },
      [el("b", {}, heading), " ", clip(message.split("\n")[0], 160)],
      () => [
        el("pre", {}, message),
        op && !state.op && el("a", { href: opHref(op) }, `Open ${op.name}`),
      ],
    );
  const rest = shown.slice(MOST_FAILURES);
  byId("failures").hidden = !shown.length;
  fill(
    byId("failures"),
    el("h2", {}, `${count(shown.length, "failure")} of the gate`),
    shown.slice(0, MOST_FAILURES).map(entry),
    rest.length > 0 && lazyDetails({}, `${rest.length} more`, () => rest.map(entry)),
  );
}

/** A dtype's tab, with the share of each verdict among the ops. */
function dtypeCard(dtype, cells, isCurrent) {
  const byVerdict = groupBy(cells, (cell) => cell.look.verdict);
  const present = verdictNames.filter((verdict) => byVerdict.has(verdict));
  const tally = (verdict) => `${byVerdict.get(verdict)?.length ?? 0} ${verdict}`;
  const share = (verdict) =>
    el("i", { class: verdict, style: `flex: ${byVerdict.get(verdict).length}` });
  const content = [
    el("b", {}, dtype),
    cells.length > 0 && el("span", { class: "bar" }, present.map(share)),
    cells.length > 0 && el("small", {}, `${tally("right")}\n${tally("unsafe")}`),
  ];
  const card = tab(dtype, content, isCurrent, { dtype });
  return withAttributes(card, {
    title: `${state.pass || "forward"} ops in ${dtype}: ${present.map(tally).join(", ")}`,
  });
}

function drawFilters(target, filter) {
  byId("filters").hidden = Boolean(state.op);
  if (byId("search").value !== state.q) byId("search").value = state.q;
  if (state.op) return;

  const shown = state.view === "compare" ? targets : [target];
  const offered = dtypesOf(shown.flatMap((each) => each.cells.filter(isOffered)));
  const counted = shown.length > 1 ? [] : target.cells;
  const byDtype = groupBy(counted, (cell) => cell.place.dtype);
  const all = [
    el("b", {}, "all"),
    shown.length === 1 && el("small", {}, `counts are of ${state.pass || "forward"} ops`),
  ];
  fill(
    byId("dtypes"),
    tab("all dtypes", all, !filter.dtypes.length, { dtype: "" }),
    sortedBy(inDtypeOrder([...offered, ...filter.dtypes]), (dtype) => [
      !COMMON_DTYPES.includes(dtype),
    ]).map((dtype) =>
      dtypeCard(
        dtype,
        tellingCells(byDtype.get(dtype) ?? [], state.pass || "forward"),
        filter.dtypes.includes(dtype),
      ),
    ),
  );

  for (const key of ["group", "status", "pass"]) byId(key).value = state[key];
  byId("mismatches").checked = Boolean(state.mismatches);
  byId("clear").href = href(NO_FILTERS);
  byId("clear").hidden = !FILTERS.some((key) => state[key]);
  const cells = shown.flatMap((each) =>
    opsOf(each, filter).flatMap((op) => op.cells.filter(filter.cell)),
  );
  const ops = distinct(cells.map((cell) => cell.op.name));
  fill(byId("matching"), `${count(ops.length, "op")}, ${count(cells.length, "cell")}`);
}

function fillChoices() {
  const options = (names, prefix = "") =>
    names.map((name) => el("option", { value: prefix + name }, name));
  const all = () => el("option", { value: "" }, "all");
  const groups = distinct(
    targets.flatMap((target) => [...target.ops.values()].map((op) => op.group)),
  );
  fill(byId("group"), all(), options(groups.sort()));
  fill(byId("pass"), all(), options(["forward", "backward"]));
  fill(
    byId("status"),
    all(),
    el("optgroup", { label: "Verdict" }, options(verdictNames, "verdict.")),
    el("optgroup", { label: "Status in the result file" }, options(words.statuses, "is.")),
  );
}
