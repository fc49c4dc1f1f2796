// Moves between views, so that Back, Forward and Esc each return to the place that the reader left.

const MAX_CACHED_VIEWS = 20;
/** The latest views, oldest first. Reusing a view's elements keeps its open sections open. */
const cachedViews = new Map();
let currentView = null;

/** Goes to an address. A series of keystrokes in the search box makes one step in the history. */
function navigate(href, { isTyping = false } = {}) {
  if (href === currentHref() && !byId("ignored-keys").hasChildNodes()) return;
  const opensOp = new URLSearchParams(href.slice(1)).has("op");
  const cameFrom = address.op ? listHref() : currentHref();
  const entry = { isTyping, listHref: opensOp ? cameFrom : null };
  if (isTyping && history.state?.isTyping) history.replaceState(entry, "", href);
  else history.pushState(entry, "", href);
  showAddress({ isFromBrowser: false });
}

/** Handles a plain click on a link within the page. With a modifier key, the browser handles it. */
function followLink(event) {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  navigate(link.getAttribute("href"));
}

/** Shows what the URL names. `isFromBrowser` is true for a load, Back, Forward and a typed URL. */
function showAddress({ isFromBrowser }) {
  const isFirstView = !currentView;
  const previousOp = address.op;
  const focused = document.activeElement;
  if (currentView) currentView.position = currentPosition();

  const ignoredKeys = readAddress();
  filter = buildFilter();
  // Every history entry that the page has seen before has a state.
  const isTypedUrl = !history.state;
  if (isTypedUrl) history.replaceState({}, "");
  const isReturning = !isTypedUrl && (isFromBrowser || Boolean(previousOp && !address.op));
  currentView = cachedOrNewView(isReturning);
  draw(currentView, ignoredKeys);

  // After a reload, the browser restores the scroll position itself.
  if (isFirstView) return;
  const isTyping = focused === byId("search") && !address.op;
  const { position } = currentView;
  if (position) {
    for (const [scroller, left] of position.tables) scroller.scrollLeft = left;
    if (!isTyping) restoreFocus(position.focused);
    scrollTo(0, position.top);
  } else if (previousOp !== address.op || isTypedUrl) {
    if (!isTyping) restoreFocus(byId("main"));
    scrollTo(0, 0);
  } else {
    restoreFocus(focused);
    if (address.op) byId("findings")?.scrollIntoView({ block: "nearest" });
  }
}

function currentPosition() {
  const tables = tableScrollers().map((scroller) => [scroller, scroller.scrollLeft]);
  return { top: scrollY, tables, focused: document.activeElement };
}

function cachedOrNewView(mayReuse) {
  // An op's view links back to its list, so the same op needs another view for another list.
  const key = `${currentHref()} ${listHref()}`;
  const view = (mayReuse && cachedViews.get(key)) || buildView();
  cachedViews.delete(key);
  cachedViews.set(key, view);
  if (cachedViews.size > MAX_CACHED_VIEWS) cachedViews.delete(cachedViews.keys().next().value);
  return view;
}

/** Focuses an element or, if redrawing removed it, the link that replaced it. */
function restoreFocus(element) {
  const linkWithSame = (name) =>
    element.hasAttribute(name) &&
    [...document.links].find((link) => link.getAttribute(name) === element.getAttribute(name));
  const next = element.isConnected
    ? element
    : linkWithSame("data-key") || linkWithSame("href") || byId("main");
  next.focus({ preventScroll: true });
}
