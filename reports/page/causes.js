// Defects, grouped by what causes them.

/** The defects of some cells that pass a test, grouped by cause and by verdict, worst first. */
function causesOf(cells, keep = () => true) {
  const found = cells.flatMap((cell) => cell.defects.filter(keep));
  const keyOf = ({ verdict, finding }) => `${verdict} ${finding.isKnown} ${finding.cause}`;
  const causes = [...groupBy(found, keyOf).values()].map((found) => {
    const [{ verdict, finding }] = found;
    const cells = distinct(found.map((each) => each.cell));
    return { verdict, text: finding.cause, isKnown: finding.isKnown, found, cells };
  });
  // What touches more of the everyday calls comes first.
  const reach = (cells, pass) =>
    cells.filter(({ place }) => place.pass === pass && !place.isMixed).length;
  return sortedBy(causes, ({ verdict, isKnown, cells, text }) => [
    rank(verdict),
    isKnown,
    !cells.some(({ place }) => COMMON_DTYPES.includes(place.dtype) && !place.isMixed),
    -reach(cells, "forward"),
    -reach(cells, "backward"),
    text,
  ]);
}

/** The finding that is quickest to understand. */
function bestExample({ found, verdict }) {
  return sortedBy(found, ({ cell, finding }) => [
    finding.verdict !== verdict,
    cell.place.pass !== "forward",
    cell.place.isMixed,
    !finding.smallest,
    !COMMON_DTYPES.includes(cell.place.dtype),
    !cell.facts.claimed,
    finding.smallest.length + finding.message.length,
  ])[0];
}
