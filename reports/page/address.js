// What is shown. All of it is in the address, so that any view can be linked to.

const FILTERS = ["q", "dtype", "group", "status", "pass", "mismatches"];
const KEYS = ["view", "on", "op", "cell", "differ", ...FILTERS];
const NO_FILTERS = Object.fromEntries(FILTERS.map((key) => [key, ""]));

const VIEWS = new Map([
  ["", "Findings"],
  ["grid", "Grid"],
  ...(targets.length > 1 ? [["compare", "Side by side"]] : []),
]);
const PASS_TITLES = new Map([
  ["forward", "Forward"],
  ["backward", "Backward"],
]);

let state = {};

/** Whether the page has what each key's value names. The op's view speaks for `op` and `cell`. */
const EXISTS = {
  view: (view) => VIEWS.has(view),
  on: (id) => targets.some((target) => target.id === id),
  dtype: (name) => Boolean(dtypesNamed(name)),
  group: (name) => groupNames.includes(name),
  status: (value) => CONDITIONS.has(value),
  pass: (pass) => PASS_TITLES.has(pass),
};

/** Reads the address into `state`. Returns the keys and values that name nothing on this page. */
function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const ofBackend = (name) => targets.find(({ run }) => run.backend === name)?.id;
  const on = given.get("on") ?? "";
  if (ofBackend(on)) given.set("on", ofBackend(on));
  const unknown = [...given].filter(
    ([key, value]) => !KEYS.includes(key) || (value && EXISTS[key]?.(value) === false),
  );
  for (const [key] of unknown) given.delete(key);
  state = Object.fromEntries(KEYS.map((key) => [key, given.get(key) ?? ""]));
  // The nearest thing to a device that is not here is another device of its backend.
  state.on ||= ofBackend(on.split("/")[0]) ?? "";
  return unknown;
}

/** The address of the present view with some changes. */
function href(changes) {
  const next = { ...state, ...changes };
  const pairs = KEYS.filter((key) => next[key]).map((key) => [key, next[key]]);
  return `#${new URLSearchParams(pairs).toString().replaceAll("%2F", "/")}`;
}

/** The address of an op's view, at one of its cells if that is given. */
function opHref(op, cell) {
  return href({ on: targets.length > 1 && op.target.id, op: op.name, cell: cell?.place.name });
}

/** The changes that set a control. A word of the search that would overrule it is taken out. */
function choice(key, value) {
  const kept = searchWords(state.q).filter((word) => word.control !== key);
  return { [key]: value, q: kept.map((word) => word.typed).join(" ") };
}
