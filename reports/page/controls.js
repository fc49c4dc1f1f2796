// The search box, the dtypes and the other filters.

/** A dtype's tab, with the share of each verdict among the ops that the other filters leave. */
function dtypeCard(dtype, cells) {
  const byVerdict = groupBy(cells, (cell) => cell.look.verdict);
  const present = verdictNames.filter((verdict) => byVerdict.has(verdict));
  const tally = (verdict) => `${byVerdict.get(verdict).length} ${SPELLED_OUT[verdict] ?? verdict}`;
  const share = (verdict) =>
    el("i", { class: verdict, style: `flex: ${byVerdict.get(verdict).length}` });
  const stated = present.filter(
    (verdict, place) => !place || ["unchecked", "right"].includes(verdict),
  );
  const content = [
    el("b", {}, dtype),
    cells.length > 0 && [
      el("span", { class: "bar" }, present.map(share)),
      el("small", {}, stated.map(tally).join("\n")),
    ],
  ];
  const card = tab(dtype, content, filter.dtypes.includes(dtype), choice("dtype", dtype));
  return withAttributes(card, {
    title:
      cells.length > 0 &&
      `${filter.pass || "forward"} ops in ${dtype}: ${present.map(tally).join(", ")}`,
  });
}

function drawDtypes() {
  const { shownTargets, isComparing } = filter;
  const pass = filter.pass || "forward";
  const cells = shownTargets.flatMap((target) => target.cells);
  const counted = isComparing ? [] : mainCells(cells.filter(filter.inAnyDtype), pass);
  const byDtype = groupBy(counted, (cell) => cell.place.dtype);
  const dtypes = inDtypeOrder([...dtypesOf(cells.filter(isOffered)), ...filter.dtypes]);
  const all = isComparing
    ? el("b", {}, "usual")
    : [el("b", {}, "all"), el("small", {}, `counts are of ${pass} ops`)];
  fill(
    byId("dtypes"),
    tab("all dtypes", all, !filter.dtypes.length, choice("dtype", "")),
    sortedBy(dtypes, (dtype) => [!COMMON_DTYPES.includes(dtype)]).map((dtype) =>
      dtypeCard(dtype, byDtype.get(dtype) ?? []),
    ),
  );
}

/** `ops` are those that the view lists, so that the count cannot differ from the list. */
function drawControls(ops) {
  byId("filters").hidden = Boolean(state.op);
  if (byId("search").value !== state.q) byId("search").value = state.q;
  if (state.op) return;

  drawDtypes();
  byId("group").value = state.group;
  byId("status").value = filter.statuses[0] ?? "";
  byId("pass").value = filter.pass;
  byId("mismatches").checked = Boolean(state.mismatches);
  const isUsed = state.group || state.status || state.pass || state.mismatches;
  byId("choices").open ||= wideScreen.matches || Boolean(isUsed);
  byId("clear").href = href(NO_FILTERS);
  byId("clear").hidden = !filter.isSet;
  fill(byId("matching"), count(ops.length, "op"));
  fill(
    byId("sought"),
    filter.searched.length > 0 && `Searching for ${filter.searched.map(explanation).join(" · ")}`,
  );
}

function connectControls() {
  const option = (value, label = value) => el("option", { value }, label);
  const statuses = [...groupBy(CONDITIONS, ([, { heading }]) => heading)].map(
    ([label, conditions]) =>
      el(
        "optgroup",
        { label },
        conditions.map(([value, { label }]) => option(value, label)),
      ),
  );
  const options = {
    group: groupNames.map((name) => option(name)),
    status: statuses,
    pass: [...PASS_TITLES.keys()].map((name) => option(name)),
  };
  for (const key of Object.keys(options)) {
    fill(byId(key), option("", "all"), options[key]);
    byId(key).addEventListener("change", ({ target }) => go(href(choice(key, target.value))));
  }
  byId("mismatches").addEventListener("change", ({ target }) =>
    go(href({ mismatches: target.checked && "1" })),
  );
  byId("search").addEventListener("input", ({ target }) =>
    go(href({ q: target.value, op: "", cell: "" }), { isTyping: true }),
  );
  wideScreen.addEventListener("change", () => {
    byId("choices").open = wideScreen.matches;
    drawHeader();
  });
}
