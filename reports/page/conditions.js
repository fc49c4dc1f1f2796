// The choices of the Status control, which the search knows by name too.

const isNew = ({ finding }) => !finding.isKnown;

/** Each tests a cell, and may test each of its defects. */
const CONDITIONS = new Map([
  ...verdictNames.map((name) => [
    `verdict.${name}`,
    {
      heading: "Verdict",
      label: verdictLabel(name),
      description: `verdict ${verdictLabel(name)}`,
      cell: ({ look }) => look.verdict === name,
      defect: ({ verdict }) => verdict === name,
    },
  ]),
  ...words.statuses.map((name) => [
    `is.${name}`,
    {
      heading: "Status in the result file",
      label: name,
      description: `status ${name}`,
      cell: ({ facts }) => [facts, ...facts.findings].some(({ status }) => status === name),
      defect: ({ finding }) => finding.status === name,
    },
  ]),
  ...[
    ["unjudged", "samples not judged", (cell) => hasRun(cell) && cell.facts.unjudged > 0],
    ["cut-short", "cut short", ({ facts }) => facts.cutShort],
    ["mismatch", "differs from the claim", ({ facts }) => facts.mismatch],
    ["new", "a defect that is not known", ({ defects }) => defects.some(isNew), isNew],
  ].map(([name, label, cell, defect = () => true]) => [
    `has.${name}`,
    { heading: "Other", label, description: label, cell, defect },
  ]),
]);

/** Whether a cell or a defect, as `test` says, meets one of some conditions under each heading. */
function conditionTest(values) {
  const conditions = values.map((value) => CONDITIONS.get(value));
  const byHeading = [...groupBy(conditions, (each) => each.heading).values()];
  return (test, subject) => byHeading.every((any) => any.some((each) => each[test](subject)));
}
