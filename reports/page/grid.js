// The op by dtype grid of one target.

function gridView() {
  const { target } = filter;
  const cells = filter.cellsOf(target);
  const offered = dtypesOf([
    ...target.cells.filter(isOffered),
    ...(filter.isSelective ? cells : []),
  ]);
  const dtypes = filter.dtypes.length ? filter.dtypes : offered;
  const refused = dtypesOf(target.cells).filter((dtype) => !offered.includes(dtype));
  const section = ([pass, title]) => {
    const ops = opsOf(cells.filter((cell) => cell.place.pass === pass));
    const cast = ops.find((op) => op.name === "cast");
    const casts = cast?.cells.filter(
      ({ place }) => place.pass === pass && dtypes.includes(place.dtype),
    );
    return (
      ops.length > 0 && [
        el("h2", {}, title),
        opGrid(ops, pass, dtypes),
        cast && [el("h3", {}, `${title} casts`), mixedTables(casts, (cell) => !filter.cell(cell))],
      ]
    );
  };
  const content = [
    legend(
      opsOf(cells).flatMap((op) => op.cells.filter(({ place }) => dtypes.includes(place.dtype))),
      [GAPS.noCell],
    ),
    [...PASS_TITLES].map(section),
    !filter.dtypes.length &&
      refused.length > 0 &&
      el(
        "p",
        { class: "quiet" },
        `No column is shown for what every op refuses: ${refused.join(", ")}.`,
      ),
    notCovered(target),
  ];
  return { ops: opsOf(cells), content };
}

/** The rows of each op family under a heading that repeats the columns' names. */
function familyBodies(ops, headings, row) {
  return [
    ...groupBy(
      sortedBy(ops, (op) => [op.group, op.name]),
      (op) => op.group,
    ),
  ].map(([group, ops]) =>
    el(
      "tbody",
      {},
      el("tr", { class: "family" }, el("th", { class: "corner", scope: "col" }, group), headings()),
      ops.map((op) =>
        el("tr", {}, el("th", { scope: "row" }, el("a", { href: opHref(op) }, op.name)), row(op)),
      ),
    ),
  );
}

function opGrid(ops, pass, dtypes) {
  const worstMixed = (op) => {
    const mixed = op.cells.filter(
      (cell) => cell.place.isMixed && cell.place.pass === pass && filter.cell(cell),
    );
    return sortedBy(mixed, ({ look, facts }) => [!facts.mismatch, rank(look.verdict)])[0];
  };
  const mixed = new Map(ops.map((op) => [op, worstMixed(op)]));
  const hasMixed = [...mixed.values()].some(Boolean);
  const headings = () => [
    dtypes.map((dtype) => el("th", { scope: "col" }, dtype)),
    hasMixed &&
      el(
        "th",
        { scope: "col", class: "apart", title: "The worst of its mixed signatures" },
        "mixed",
      ),
  ];
  const square = (cell, attributes = {}) =>
    el(
      "td",
      attributes,
      cell ? markLink(cell, { isDim: !filter.cell(cell) }) : gapMark(GAPS.noCell),
    );
  const row = (op) => [
    dtypes.map((dtype) => square(plainCell(op, pass, dtype))),
    hasMixed && square(mixed.get(op), { class: "apart" }),
  ];
  return gridTable(
    { class: "grid", "aria-label": `${pass} ops by dtype` },
    familyBodies(ops, headings, row),
  );
}

/** For each pass and role that varies, the data's dtype against that role's. */
function mixedTables(cells, isDim = () => false) {
  const rolesOf = (cell) => cell.place.roles.map(([role]) => role).join(" + ");
  const othersOf = (cell) => cell.place.roles.map(([, dtype]) => dtype).join(" + ");
  const table = (cells) => {
    const [{ place, op }] = cells;
    const title = `${place.pass === "backward" ? "gradients, " : ""}data ↓ ${rolesOf(cells[0])} →`;
    const offered = cells.filter(isOffered);
    if (!offered.length)
      return el(
        "p",
        { class: "quiet" },
        `Every ${place.pass} signature that varies ${rolesOf(cells[0])} is refused.`,
      );
    const order = (cell) => cell.place.roles.map(([, dtype]) => words.dtypes.indexOf(dtype));
    const columns = distinct(sortedBy(offered, order).map(othersOf));
    const byPlace = new Map(cells.map((cell) => [`${cell.place.dtype} ${othersOf(cell)}`, cell]));
    // What a pair of dtypes is promoted to is part of the answer.
    const promotes =
      op.name !== "cast" &&
      offered.some(({ place, facts }) => facts.outputs && facts.outputs !== place.dtype);
    const text = (cell) =>
      promotes && cell.facts.outputs ? `${markText(cell.look)} ${cell.facts.outputs}` : undefined;
    const square = (cell) =>
      el("td", {}, cell && markLink(cell, { isDim: isDim(cell), text: text(cell) }));
    return gridTable(
      { class: "grid mixed" },
      el("caption", {}, title, promotes && ", with the dtype that came back"),
      el(
        "thead",
        {},
        el(
          "tr",
          {},
          el("th", { class: "corner" }),
          columns.map((name) => el("th", { scope: "col" }, name)),
        ),
      ),
      el(
        "tbody",
        {},
        dtypesOf(offered).map((dtype) =>
          el(
            "tr",
            {},
            el("th", { scope: "row" }, dtype),
            columns.map((name) => square(byPlace.get(`${dtype} ${name}`))),
          ),
        ),
      ),
    );
  };
  const mixed = cells.filter((cell) => cell.place.isMixed);
  return el(
    "div",
    { class: "several" },
    [...groupBy(mixed, (cell) => `${cell.place.pass} ${rolesOf(cell)}`).values()].map(table),
  );
}
