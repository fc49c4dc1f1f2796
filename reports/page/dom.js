// Building elements. Text only ever enters the page as a text node or an attribute's value.

const byId = (id) => document.getElementById(id);

/** An element. Attributes and children that are false, null or undefined are left out. */
function el(tag, attributes, ...children) {
  return fill(withAttributes(document.createElement(tag), attributes), children);
}

function svgEl(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return fill(withAttributes(element, attributes), children);
}

const isGiven = (value) => value !== false && value != null;

function withAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (isGiven(value)) element.setAttribute(name, value);
  }
  return element;
}

function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (isGiven(child)) element.append(child);
  return element;
}

/** A disclosure whose content is built when it is first opened. */
function lazyDetails(attributes, summary, content) {
  const details = el("details", attributes, el("summary", {}, summary));
  const build = () => details.append(el("div", {}, content()));
  if (details.open) build();
  else details.addEventListener("toggle", build, { once: true });
  return details;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

/** On a phone, whatever would push the results off the first screen starts folded. */
const wideScreen = matchMedia("(min-width: 40rem)");

const distinct = (items) => [...new Set(items)];
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const clip = (text, most) => (text.length > most ? `${text.slice(0, most)}…` : text);
const joined = (nodes, between) =>
  nodes.flatMap((node, place) => (place ? [between, node] : [node]));

/** Sorts by a list of keys, the first of which counts most. */
function sortedBy(items, keysOf) {
  const compare = ([a], [b]) => {
    const place = a.findIndex((key, i) => key !== b[i]);
    return place < 0 ? 0 : a[place] < b[place] ? -1 : 1;
  };
  return [...items]
    .map((item) => [keysOf(item), item])
    .sort(compare)
    .map(([, item]) => item);
}
