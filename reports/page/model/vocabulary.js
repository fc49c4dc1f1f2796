// The dtypes, grades and signs, which src/formats/html/vocabulary.rs writes into the page, and the
// categories that the page sorts cells into.

/** Parses the JSON of each data element that has this class. */
const embeddedJson = (className) =>
  [...document.querySelectorAll(`script.${className}`)].map((script) => JSON.parse(script.text));

const [vocabulary] = embeddedJson("words");

const PASS_TITLES = new Map([
  ["forward", "Forward"],
  ["backward", "Backward"],
]);

/** Most readers come for these dtypes, so they and their defects are listed first. */
const COMMON_DTYPES = ["f16", "bf16", "f32", "f64"];

/** Sorts dtypes into opinfo's order, and drops repeats. */
function inDtypeOrder(dtypes) {
  const present = new Set(dtypes);
  return vocabulary.dtypes.filter((dtype) => present.has(dtype));
}

/** The dtypes that a name such as `bf16`, `torch.half` or `floats` stands for, or undefined. */
function dtypesNamed(name) {
  const withoutLibrary = name.toLowerCase().split(/[.:]/).at(-1);
  const spellings = vocabulary.dtypeSpellings;
  return Object.hasOwn(spellings, withoutLibrary) ? spellings[withoutLibrary] : undefined;
}

const gradeCategory = (grade) => [
  grade,
  { ...vocabulary.grades[grade], label: grade, countLabel: grade },
];
const signCategory = (name, sign, label, countLabel) => [
  name,
  { symbol: sign, meaning: vocabulary.signs[sign], label, countLabel },
];

/**
 * The headings that cells are listed and counted under, worst first: the six grades, the two signs
 * and `skip`. A category's name is also the CSS class that gives it its colour. `label` is the text
 * of its badge, and `countLabel` follows a number, as in "3 wrong".
 */
const CATEGORIES = new Map([
  gradeCategory("wrong"),
  gradeCategory("fails"),
  signCategory("edge-cases", "!", "! edge cases", "marked !"),
  gradeCategory("imprecise"),
  gradeCategory("unchecked"),
  signCategory("differs", "†", "† by design", "that differ by design"),
  signCategory("limits", "*", "* limits", "with limits"),
  gradeCategory("ok"),
  gradeCategory("refused"),
  ["skip", { ...vocabulary.skip, label: "skip", countLabel: "skipped" }],
]);
const CATEGORY_NAMES = [...CATEGORIES.keys()];

/** A key that sorts the worst category first. */
const rank = (category) => CATEGORY_NAMES.indexOf(category);

/**
 * The mark of a grade and a sign, which is "!", "†", "*" or "". `categories` are those of its grade and
 * its sign, and the worse of the two is the `category` that it is listed under. So `≈!` is listed
 * under "edge-cases", and `≈*` under "imprecise".
 */
function makeMark(grade, sign) {
  const categories = CATEGORY_NAMES.filter(
    (name) => name === grade || CATEGORIES.get(name).symbol === sign,
  );
  return { grade, sign, categories, category: categories[0] };
}
