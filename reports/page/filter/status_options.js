// The options of the Status control. The search and the address know them by their keys too.
//
// An option's `matchesCell` picks the cells to show, and `matchesDefect` picks which defects of
// those cells are listed. `description` tells the reader how a search word was understood.

/** Picks the cells whose grade or sign is one of these categories. */
function markOption(categories, label) {
  // A reader who asks for "ok" wants cells that are safe to use, and not those marked ✓! or ✓*.
  const matches = (mark, name) =>
    name === "ok" ? mark.category === "ok" : mark.categories.includes(name);
  return {
    heading: "Grade or sign",
    label,
    description: `cells marked ${label}`,
    matchesCell: ({ mark }) => categories.some((name) => matches(mark, name)),
    matchesDefect: ({ category }) => categories.includes(category),
  };
}

function fileStatusOption(status) {
  return {
    heading: "Status in the result file",
    label: status,
    description: `status ${status}`,
    matchesCell: (cell) => [cell, ...cell.findings].some((each) => each.status === status),
    matchesDefect: ({ finding }) => finding.status === status,
  };
}

function otherOption(label, matchesCell, matchesDefect = () => true) {
  return { heading: "Other", label, description: label, matchesCell, matchesDefect };
}

const isNewDefect = ({ finding }) => !finding.isKnown;

const STATUS_OPTIONS = new Map([
  ["mark.broken", markOption(["wrong", "fails"], "wrong or fails")],
  ...[...CATEGORIES].map(([name, { label }]) => [`mark.${name}`, markOption([name], label)]),
  ...vocabulary.statuses.map((status) => [`is.${status}`, fileStatusOption(status)]),
  ["has.unjudged", otherOption("samples not judged", hasUnjudgedSamples)],
  ["has.cut-short", otherOption("cut short", (cell) => cell.isCutShort)],
  ["has.mismatch", otherOption("differs from the claim", (cell) => cell.mismatch)],
  [
    "has.new",
    otherOption(
      "a defect that is not known",
      (cell) => cell.defects.some(isNewDefect),
      isNewDefect,
    ),
  ],
]);

/** Other keys for the same options. The page never writes them, but saved links may have them. */
const STATUS_ALIASES = new Map([
  ["verdict.unsafe", "mark.broken"],
  ["verdict.failing", "mark.fails"],
  ["verdict.risky", "mark.edge-cases"],
  ["verdict.imprecise", "mark.imprecise"],
  ["verdict.unchecked", "mark.unchecked"],
  ["verdict.limited", "mark.limits"],
  ["verdict.right", "mark.ok"],
  ["verdict.refused", "mark.refused"],
  ["verdict.skipped", "mark.skip"],
]);

/**
 * Combines the options of some keys into one. Options under the same heading are alternatives, and
 * each heading must be satisfied.
 */
function combineStatusOptions(keys) {
  const options = keys.map((key) => STATUS_OPTIONS.get(key));
  const byHeading = [...groupBy(options, (option) => option.heading).values()];
  const satisfies = (test) => byHeading.every((alternatives) => alternatives.some(test));
  return {
    matchesCell: (cell) => satisfies((option) => option.matchesCell(cell)),
    matchesDefect: (defect) => satisfies((option) => option.matchesDefect(defect)),
  };
}
