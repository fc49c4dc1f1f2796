// What is shown. All of it is in the address, so that any view can be linked to.

const FILTERS = ["q", "dtype", "group", "status", "pass", "mismatches"];
const KEYS = ["view", "on", "op", "cell", "differ", ...FILTERS];
const NO_FILTERS = Object.fromEntries(FILTERS.map((key) => [key, ""]));

let state = {};

function readState() {
  const given = new URLSearchParams(location.hash.slice(1));
  state = Object.fromEntries(KEYS.map((key) => [key, given.get(key) ?? ""]));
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

const currentTarget = () =>
  targets.find((target) => target.id === state.on) ?? targets.find(hasFailed) ?? targets[0];

/** The words of the search: dtypes, parts of ops' names, and anything else, which causes must hold. */
function searchTerms() {
  const kindOf = (term) => {
    if (words.dtypes.includes(term)) return "dtypes";
    return opNames.some((name) => name.toLowerCase().includes(term)) ? "names" : "texts";
  };
  const kinds = groupBy(state.q.toLowerCase().split(/\s+/).filter(Boolean), kindOf);
  const terms = { dtypes: [], names: [], texts: [], ...Object.fromEntries(kinds) };
  // In a phrase, a word such as "sum" is not meant as a name.
  return terms.texts.length
    ? { ...terms, names: [], texts: [...terms.texts, ...terms.names] }
    : terms;
}

/** The tests that the filters put to ops, cells and findings. */
function currentFilter() {
  const { dtypes: searched, names, texts } = searchTerms();
  const dtypes = searched.length ? searched : [state.dtype].filter(Boolean);
  const [scale, wanted] = state.status.split(".");
  const holdsAll = (text, terms) => terms.every((term) => text.toLowerCase().includes(term));
  const isSought = (finding) => holdsAll(finding.cause, texts);

  const op = ({ name, group }) => (!state.group || group === state.group) && holdsAll(name, names);
  const inScope = ({ place, facts }) =>
    (!dtypes.length || dtypes.includes(place.dtype)) &&
    (!state.pass || place.pass === state.pass) &&
    (!state.mismatches || Boolean(facts.mismatch)) &&
    (!texts.length || facts.findings.some(isSought));
  const hasStatus = (status, verdict) => !wanted || wanted === (scale === "is" ? status : verdict);
  return {
    dtypes,
    op,
    inScope,
    cell: (cell) => inScope(cell) && hasStatus(cell.facts.status, cell.look.verdict),
    finding: (finding, verdict) => isSought(finding) && hasStatus(finding.status, verdict),
  };
}

const opsOf = (target, filter) => [...target.ops.values()].filter(filter.op);
