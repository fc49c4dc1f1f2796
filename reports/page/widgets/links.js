// Links and buttons that move within the page, and notices.

/** `kind` is "error", "warning" or "info". The first sentence is shown in bold. */
const notice = (kind, firstSentence, ...rest) =>
  el("p", { class: `notice ${kind}` }, el("b", {}, firstSentence), " ", rest);

/** A link that changes the address. When the page is redrawn, `key` lets it get the focus back. */
function tabLink(key, content, isCurrent, changes) {
  const attributes = { href: hrefWith(changes), "aria-current": isCurrent && "true" };
  return el("a", { ...attributes, "data-key": key }, content);
}

/** A button that scrolls to a section. A link to `#id` would overwrite the address. */
function jumpButton(id, attributes, text) {
  const button = el("button", { type: "button", ...attributes }, text);
  button.addEventListener("click", () => {
    byId(id).focus({ preventScroll: true });
    byId(id).scrollIntoView();
  });
  return button;
}

const opLink = (op, text = op.name) => el("a", { href: opHref(op) }, text);

/** A small boxed link for each op that has one of these cells. */
function opChips(cells) {
  const chips = [...groupBy(cells, (cell) => cell.op)].map(([op, cells]) => {
    const forward = cells.filter((cell) => cell.pass === "forward");
    const meant = forward.length ? forward : cells;
    const href = opHref(op, meant.length === 1 ? meant[0] : null);
    return { name: op.name, href, qualifier: qualifierOf(meant) };
  });
  const link = ({ name, href, qualifier }) =>
    el("a", { class: "chip", href }, name, qualifier ? el("small", {}, qualifier) : null);
  return el("div", { class: "chips" }, sortedBy(chips, (chip) => [chip.qualifier]).map(link));
}

/** The small words on a chip whose cells are all gradients, or all have mixed signatures. */
function qualifierOf(cells) {
  const qualifiers = cells[0].pass === "backward" ? ["gradient"] : [];
  if (cells.every((cell) => cell.isMixed)) {
    const roles = distinct(cells.map((cell) => cell.roles.flat().join(" ")));
    qualifiers.push(roles.length === 1 ? roles[0] : "mixed");
  }
  return qualifiers.join(", ");
}
