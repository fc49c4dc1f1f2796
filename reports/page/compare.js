// The backends and devices side by side.

const USUAL_DTYPES = ["f16", "bf16", "f32"];

function compareView(filter) {
  const pass = state.pass || "forward";
  const offered = dtypesOf(targets.flatMap((target) => target.cells.filter(isOffered)));
  const usual = offered.filter((dtype) => USUAL_DTYPES.includes(dtype));
  const dtypes = filter.dtypes.length
    ? inDtypeOrder(filter.dtypes)
    : usual.length
      ? usual
      : offered.slice(-3);
  const cellsIn = (name, dtype) =>
    targets.map((target) => plainCell(target.ops.get(name), pass, dtype));
  const cellsOf = (op) => dtypes.flatMap((dtype) => cellsIn(op.name, dtype)).filter(Boolean);
  const differs = (op) =>
    dtypes.some(
      (dtype) =>
        distinct(
          cellsIn(op.name, dtype)
            .filter(Boolean)
            .map((cell) => cell.look.symbol),
        ).length > 1,
    );

  const firsts = [
    ...groupBy(
      targets.flatMap((target) => opsOf(target, filter)),
      (op) => op.name,
    ).values(),
  ];
  const ops = firsts
    .map(([op]) => op)
    .filter((op) => cellsOf(op).some(filter.cell) && (!state.differ || differs(op)));
  const toggle = el(
    "a",
    { href: href({ differ: state.differ ? "" : "1" }), "data-key": "differ" },
    state.differ ? "Show all ops" : "Show only the ops that differ",
  );

  const apart = (place) => ({ class: place === 0 && "apart" });
  const headings = () =>
    dtypes.map(() =>
      targets.map((target, place) =>
        el("th", { scope: "col", ...apart(place) }, `${target.library}\n${target.device.name}`),
      ),
    );
  const square = (cell, place) =>
    el("td", apart(place), cell && markLink(cell, { isDim: !filter.cell(cell) }));
  const row = (op) => dtypes.map((dtype) => cellsIn(op.name, dtype).map(square));
  const bodies = familyBodies(ops, headings, row);
  for (const body of bodies) {
    body.prepend(
      el(
        "tr",
        { class: "over" },
        el("th", { class: "corner" }),
        dtypes.map((dtype) =>
          el("th", { scope: "colgroup", colspan: targets.length, class: "apart" }, dtype),
        ),
      ),
    );
  }
  return [
    el("h2", {}, `${PASS_TITLES[pass] ?? pass} in ${dtypes.join(", ")}`),
    el(
      "p",
      { class: "quiet" },
      "An empty place is an op that the backend does not bind, or that the run left out. ",
      toggle,
    ),
    ops.length
      ? [
          foldedLegend(ops.flatMap(cellsOf)),
          gridTable({ class: "grid compare", "aria-label": "Ops by backend" }, bodies),
        ]
      : nothingMatches(),
  ];
}
