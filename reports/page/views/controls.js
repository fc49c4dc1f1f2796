// Draws the search box, the dtype cards and the other filters.

/** Fills the three dropdown lists. Their options never change. */
function fillDropdowns() {
  const option = (value, label = value) => el("option", { value }, label);
  const byHeading = groupBy(STATUS_OPTIONS, ([, { heading }]) => heading);
  const statusGroups = [...byHeading].map(([heading, options]) =>
    el(
      "optgroup",
      { label: heading },
      options.map(([key, { label }]) => option(key, label)),
    ),
  );
  setChildren(
    byId("group"),
    option("", "all"),
    groupNames.map((name) => option(name)),
  );
  setChildren(byId("status"), option("", "all"), statusGroups);
  setChildren(
    byId("pass"),
    option("", "all"),
    [...PASS_TITLES.keys()].map((pass) => option(pass)),
  );
}

/** `listedOps` comes from the view itself, so that the count cannot differ from the list. */
function drawControls(listedOps) {
  byId("filters").hidden = Boolean(address.op);
  // Setting the same text again would move the caret while the reader types.
  if (byId("search").value !== address.q) byId("search").value = address.q;
  if (address.op) return;

  drawDtypeCards();
  byId("group").value = address.group;
  byId("status").value = filter.statusKeys[0] ?? "";
  byId("pass").value = filter.pass;
  byId("mismatches").checked = Boolean(address.mismatches);
  const isAnyUsed = address.group || address.status || address.pass || address.mismatches;
  byId("more-filters").open ||= wideScreen.matches || Boolean(isAnyUsed);
  byId("clear").href = hrefWith(NO_FILTERS);
  byId("clear").hidden = !filter.isSet;
  setChildren(byId("op-count"), count(listedOps.length, "op"));
  setChildren(
    byId("search-meaning"),
    filter.words.length > 0 && `Searching for ${filter.words.map(explainWord).join(" · ")}`,
  );
}

function drawDtypeCards() {
  const { shownTargets, isComparing } = filter;
  const pass = filter.pass || "forward";
  const cells = shownTargets.flatMap((target) => target.cells);
  const counted = isComparing
    ? []
    : representativeCells(cells.filter(filter.matchesInAnyDtype), pass);
  const countedByDtype = groupBy(counted, (cell) => cell.dtype);
  const dtypes = inDtypeOrder([...dtypesOf(cells.filter(isOffered)), ...filter.dtypes]);
  const commonFirst = sortedBy(dtypes, (dtype) => [!COMMON_DTYPES.includes(dtype)]);
  const firstCard = isComparing
    ? el("b", {}, "usual")
    : [el("b", {}, "all"), el("small", {}, `counts are of ${pass} ops`)];
  setChildren(
    byId("dtypes"),
    tabLink("all dtypes", firstCard, !filter.dtypes.length, controlChanges("dtype", "")),
    commonFirst.map((dtype) => dtypeCard(dtype, pass, countedByDtype.get(dtype) ?? [])),
  );
}

/** A card has room for a few counts: that of its worst category, and these. Its tooltip has all. */
const ALWAYS_COUNTED = ["fails", "unchecked", "ok"];

/** The tab that chooses a dtype. Its bar shows the categories of `cells`, one cell for each op. */
function dtypeCard(dtype, pass, cells) {
  const byCategory = groupBy(cells, (cell) => cell.mark.category);
  const present = CATEGORY_NAMES.filter((name) => byCategory.has(name));
  const stated = present.filter((name, index) => index === 0 || ALWAYS_COUNTED.includes(name));
  const countOf = (name) => `${byCategory.get(name).length} ${CATEGORIES.get(name).countLabel}`;
  const segment = (name) => el("i", { class: name, style: `flex: ${byCategory.get(name).length}` });
  const content = [
    el("b", {}, dtype),
    cells.length > 0 && [
      el("span", { class: "bar" }, present.map(segment)),
      el("small", {}, stated.map(countOf).join("\n")),
    ],
  ];
  const isChosen = filter.dtypes.includes(dtype);
  const card = tabLink(dtype, content, isChosen, controlChanges("dtype", dtype));
  if (cells.length) card.title = `${pass} ops in ${dtype}: ${present.map(countOf).join(", ")}`;
  return card;
}
