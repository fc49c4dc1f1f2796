// Reads and writes the part of the URL after `#`. It holds the view and every filter, so anything
// that the page shows can be linked to.

/** `q` is the text in the search box. The other keys are the ids of their controls. */
const FILTER_KEYS = ["q", "dtype", "group", "status", "pass", "mismatches"];
/** `on` is the id of a target. `differ` hides the ops on which all targets agree. */
const ADDRESS_KEYS = ["view", "on", "op", "cell", "differ", ...FILTER_KEYS];
const NO_FILTERS = Object.fromEntries(FILTER_KEYS.map((key) => [key, ""]));

const VIEW_TITLES = new Map([
  ["", "Findings"],
  ["grid", "Grid"],
  ...(targets.length > 1 ? [["compare", "Side by side"]] : []),
]);

/** The value of each key in the current address. It is "" for a key that is not given. */
let address = {};

/** Says whether a key's value names something on this page. The op view checks `op` and `cell`. */
const VALUE_EXISTS = {
  view: (view) => VIEW_TITLES.has(view),
  on: (id) => targets.some((target) => target.id === id),
  dtype: (name) => Boolean(dtypesNamed(name)),
  group: (name) => groupNames.includes(name),
  status: (key) => STATUS_OPTIONS.has(key),
  pass: (pass) => PASS_TITLES.has(pass),
};

/** Reads the URL into `address`. Returns the pairs of key and value that it had to ignore. */
function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const firstTargetOf = (backend) => targets.find(({ run }) => run.backend === backend)?.id;
  const [on, status] = [given.get("on") ?? "", given.get("status")];
  if (firstTargetOf(on)) given.set("on", firstTargetOf(on));
  if (STATUS_ALIASES.has(status)) given.set("status", STATUS_ALIASES.get(status));

  const ignored = [...given].filter(
    ([key, value]) =>
      !ADDRESS_KEYS.includes(key) || (value && VALUE_EXISTS[key]?.(value) === false),
  );
  for (const [key] of ignored) given.delete(key);
  address = Object.fromEntries(ADDRESS_KEYS.map((key) => [key, given.get(key) ?? ""]));
  // If the page lacks the device that was asked for, it shows another device of that backend.
  address.on ||= firstTargetOf(on.split("/")[0]) ?? "";
  return ignored;
}

/** A link to the current address with some keys changed. An empty or false value removes a key. */
function hrefWith(changes) {
  const next = { ...address, ...changes };
  const pairs = ADDRESS_KEYS.filter((key) => next[key]).map((key) => [key, next[key]]);
  return `#${new URLSearchParams(pairs).toString().replaceAll("%2F", "/")}`;
}

const currentHref = () => hrefWith({});

/** A link to an op's view, or to one of its cells if `cell` is given. */
const opHref = (op, cell) =>
  hrefWith({ on: targets.length > 1 && op.target.id, op: op.name, cell: cell?.name });

/** A link to the list from which the open op was reached. `navigate` stores it in the history. */
const listHref = () => history.state?.listHref ?? hrefWith({ op: "", cell: "" });

/** The changes that set a control. They also remove the search words that would override it. */
function controlChanges(key, value) {
  const kept = parseSearch(address.q).filter((word) => word.control !== key);
  return { [key]: value, q: kept.map((word) => word.typed).join(" ") };
}
