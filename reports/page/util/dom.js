// Builds DOM elements. Results may hold hostile text, so text enters the page only as a text node
// or as the value of an attribute, and never as markup.

const byId = (id) => document.getElementById(id);

/** On a narrow screen, whatever would push the results off the first screen starts folded. */
const wideScreen = matchMedia("(min-width: 40rem)");

/**
 * Creates an element. Children may be nested in arrays. An attribute or a child that is false, null
 * or undefined is left out, so `condition && child` adds a child only if the condition holds.
 */
function el(tag, attributes, ...children) {
  return setChildren(setAttributes(document.createElement(tag), attributes), children);
}

/** Like `el`, for an SVG element. */
function svgEl(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return setChildren(setAttributes(element, attributes), children);
}

const isGiven = (value) => value !== false && value != null;

function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (isGiven(value)) element.setAttribute(name, value);
  }
  return element;
}

function setChildren(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (isGiven(child)) element.append(child);
  }
  return element;
}

/** A foldable section. To keep large pages fast, its content is built when it is first opened. */
function lazyDetails(attributes, summary, buildContent) {
  const details = el("details", attributes, el("summary", {}, summary));
  const build = () => details.append(el("div", {}, buildContent()));
  if (details.open) build();
  else details.addEventListener("toggle", build, { once: true });
  return details;
}
