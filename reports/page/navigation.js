// Moving between views, so that Back, Forward and Esc each lead to the place that the reader left.

const MOST_VISITS = 20;
/** The latest views, as they were left: their elements, with what was unfolded, and the focus. */
const visits = new Map();
let visit = null;

/** The address of the list that the open op was reached from. */
const listAddress = () => history.state?.list ?? href({ op: "", cell: "" });

/** Opens an address. A run of keystrokes in the search makes one step of the history. */
function go(address, { isTyping = false } = {}) {
  if (address === href({}) && !byId("unknown").hasChildNodes()) return;
  const opensOp = new URLSearchParams(address.slice(1)).has("op");
  const entry = { isTyping, list: !opensOp ? null : state.op ? listAddress() : href({}) };
  if (isTyping && history.state?.isTyping) history.replaceState(entry, "", address);
  else history.pushState(entry, "", address);
  show({ isFromBrowser: false });
}

function followLink(event) {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go(link.getAttribute("href"));
}

/** The tables that scroll sideways. */
const scrollers = () => [...byId("main").querySelectorAll(".scroll")];

/** Shows what the address names. For Back, Forward and a reload, the browser does the scrolling. */
function show({ isFromBrowser }) {
  const [before, focused] = [state, document.activeElement];
  if (visit) {
    const sideways = scrollers().map((scroller) => [scroller, scroller.scrollLeft]);
    Object.assign(visit, { top: scrollY, sideways, focused });
  }
  const unknown = readAddress();
  filter = currentFilter();
  const isFirst = !visit;
  const isTypedAddress = !history.state;
  if (isTypedAddress) history.replaceState({}, "");

  const key = `${href({})} ${listAddress()}`;
  const isReturn = !isTypedAddress && (isFromBrowser || Boolean(before.op && !state.op));
  const earlier = isReturn && visits.get(key);
  visit = earlier || buildView();
  visits.delete(key);
  visits.set(key, visit);
  if (visits.size > MOST_VISITS) visits.delete(visits.keys().next().value);
  draw(visit, unknown);
  revealChoices();

  if (isFirst) return;
  const isTyping = focused === byId("search") && !state.op;
  if (earlier) {
    for (const [scroller, left] of earlier.sideways) scroller.scrollLeft = left;
    if (!isTyping) focusOn(earlier.focused);
    scrollTo(0, earlier.top);
  } else if (before.op !== state.op || isTypedAddress) {
    if (!isTyping) focusOn(byId("main"));
    scrollTo(0, 0);
  } else {
    focusOn(focused);
    if (state.op) byId("findings")?.scrollIntoView({ block: "nearest" });
  }
}

/** Focuses an element or, if it was drawn anew, the link that took its place. */
function focusOn(element) {
  const twin = (attribute) =>
    element.hasAttribute(attribute) &&
    [...document.links].find((a) => a.getAttribute(attribute) === element.getAttribute(attribute));
  const found = element.isConnected ? element : twin("data-key") || twin("href") || byId("main");
  found.focus({ preventScroll: true });
}

/** Scrolls each row that is wider than the screen to what is chosen in it. */
function revealChoices() {
  for (const row of [byId("targets"), byId("dtypes"), ...scrollers()]) {
    const chosen = row.querySelector("[aria-current]")?.getBoundingClientRect();
    const frame = row.getBoundingClientRect();
    if (chosen && (chosen.left < frame.left || chosen.right > frame.right))
      row.scrollLeft += chosen.right - frame.right + frame.width / 4;
  }
}
