// Groups defects by their cause.

/** The causes of those defects of some cells that `keep` accepts, worst first. */
function causesOf(cells, keep = () => true) {
  const kept = cells.flatMap((cell) => cell.defects.filter(keep));
  const keyOf = ({ category, finding }) => `${category} ${finding.isKnown} ${finding.cause}`;
  const causes = [...groupBy(kept, keyOf).values()].map((defects) => {
    const [{ category, finding }] = defects;
    const cells = distinct(defects.map((defect) => defect.cell));
    return { category, text: finding.cause, isKnown: finding.isKnown, defects, cells };
  });
  // Within a category, new causes come first, and then those that affect the most everyday calls.
  const countIn = (cells, pass) => unmixed(cells).filter((cell) => cell.pass === pass).length;
  return sortedBy(causes, ({ category, isKnown, cells, text }) => [
    rank(category),
    isKnown,
    !unmixed(cells).some((cell) => COMMON_DTYPES.includes(cell.dtype)),
    -countIn(cells, "forward"),
    -countIn(cells, "backward"),
    text,
  ]);
}

/** The defect of a cause that is quickest to understand. */
function bestExample(cause) {
  return sortedBy(cause.defects, ({ cell, finding }) => [
    finding.category !== cause.category,
    cell.pass !== "forward",
    cell.isMixed,
    !finding.smallestInput,
    !COMMON_DTYPES.includes(cell.dtype),
    !cell.isClaimed,
    finding.smallestInput.length + finding.message.length,
  ])[0];
}
