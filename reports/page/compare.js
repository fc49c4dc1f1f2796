// The backends and devices side by side.

const USUAL_DTYPES = ["f16", "bf16", "f32"];

/** The dtypes that stand side by side when the reader has chosen none. */
function usualDtypes() {
  const offered = dtypesOf(filter.targets.flatMap((target) => target.cells.filter(isOffered)));
  const usual = offered.filter((dtype) => USUAL_DTYPES.includes(dtype));
  return usual.length ? usual : offered.slice(-3);
}

function compareView() {
  const { targets } = filter;
  const pass = filter.pass || "forward";
  const dtypes = filter.dtypes.length ? filter.dtypes : usualDtypes();
  const matching = targets.flatMap(filter.cellsOf);
  const mainCell = (op, dtype) =>
    mainCells(op?.cells.filter(({ place }) => place.dtype === dtype) ?? [], pass)[0];
  const cellsIn = (name, dtype) => targets.map((target) => mainCell(target.ops.get(name), dtype));
  const cellsOf = (op) => dtypes.flatMap((dtype) => cellsIn(op.name, dtype)).filter(Boolean);
  const differs = (op) =>
    dtypes.some((dtype) => {
      const cells = cellsIn(op.name, dtype).filter(Boolean);
      return distinct(cells.map((cell) => cell.look.symbol)).length > 1;
    });

  const found = [...new Map(opsOf(matching).map((op) => [op.name, op])).values()];
  const shown = found.filter((op) => cellsOf(op).some(filter.cell));
  const ops = shown.filter((op) => !state.differ || differs(op));
  const unseen = found.length - shown.length;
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
  const square = (op, cell, place) =>
    el(
      "td",
      apart(place),
      cell
        ? markLink(cell, { isDim: !filter.cell(cell) })
        : gapMark(gapOf(targets[place], op.name)),
    );
  const row = (op) =>
    dtypes.map((dtype) => cellsIn(op.name, dtype).map((cell, place) => square(op, cell, place)));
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
  const gaps = ops.flatMap((op) => targets.map((target) => gapOf(target, op.name)));
  const content = [
    el("h2", {}, `${PASS_TITLES.get(pass)} in ${dtypes.join(", ")}`),
    el(
      "p",
      { class: "quiet" },
      unseen > 0 &&
        `Not listed: ${count(unseen, "op")} with matches only in another dtype, pass or mixed signature. `,
      toggle,
    ),
    ops.length > 0 && [
      legend(ops.flatMap(cellsOf), gaps),
      gridTable({ class: "grid compare", "aria-label": "Ops by backend" }, bodies),
    ],
  ];
  return { ops, content };
}
