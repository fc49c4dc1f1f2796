// Small helpers for lists and text.

const distinct = (items) => [...new Set(items)];

/** A map from each key to its items. Keys and items keep the order in which they came. */
function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

/** A sorted copy. `keysOf` gives a list of keys, most important first. False sorts before true. */
function sortedBy(items, keysOf) {
  const compare = (a, b) => {
    const index = a.keys.findIndex((key, i) => key !== b.keys[i]);
    if (index < 0) return 0;
    return a.keys[index] < b.keys[index] ? -1 : 1;
  };
  const keyed = [...items].map((item) => ({ item, keys: keysOf(item) }));
  return keyed.sort(compare).map(({ item }) => item);
}

/** Like `join(", ")`, for a list of DOM nodes. */
const commaSeparated = (nodes) => nodes.flatMap((node, index) => (index ? [", ", node] : [node]));

/** `1 op`, `1,200 ops`. */
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

const clip = (text, maxLength) => (text.length > maxLength ? `${text.slice(0, maxLength)}…` : text);
