// Building and updating elements. Text from the memory reaches the page only as text nodes.

export const $ = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter(Boolean);

/** An element with these properties and children. A string becomes a text node, and a false child is left out. */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...present(children));
  return made;
}

export function fill(parent, ...children) {
  parent.replaceChildren(...present(children));
}

/** Sets an element's text only if it differs, so that a screen reader does not repeat it. */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

export const paragraph = (text, className = "") => element("p", { className, dir: "auto" }, text);
export const quiet = (text) => paragraph(text, "quiet");
export const row = (...children) => element("div", { className: "row" }, children);
export const stack = (...children) => element("div", { className: "stack" }, children);

export function bullets(items) {
  return element("ul", { className: "lines bullets" }, items.map((item) => element("li", { dir: "auto" }, item)));
}

/** A small heading and a list, or nothing if the list is empty. */
export function titled(title, items, tag = "h4") {
  return items.length > 0 && [element(tag, {}, title), bullets(items)];
}

/** A labelled list to choose from. Each option is a value and its words. */
export function select(label, options) {
  const input = element("select", {}, options.map(([value, words]) => element("option", { value }, words)));
  return { input, label: element("label", {}, label, input) };
}

const shown = new WeakMap();

/**
 * Makes `list` show `items`. The row of an unchanged item is left alone, with whatever is open,
 * typed or focused in it. `build` gets the item, and its earlier row if it has changed.
 */
export function updateList(list, items, keyOf, build) {
  const before = [...list.children];
  const focused = before.findIndex((child) => child.contains(document.activeElement));
  const earlier = new Map(before.map((child) => [shown.get(child).key, child]));
  const rows = items.map((item) => {
    const [key, content] = [keyOf(item), JSON.stringify(item)];
    const old = earlier.get(key);
    const made = old && shown.get(old).content === content ? old : build(item, old);
    shown.set(made, { key, content });
    return made;
  });
  const kept = new Set(rows);
  before.filter((child) => !kept.has(child)).forEach((child) => child.remove());
  rows.forEach((made, at) => list.children[at] === made || list.insertBefore(made, list.children[at]));
  if (focused >= 0) keepFocus(kept.has(before[focused]) ? before[focused] : rows[Math.min(focused, rows.length - 1)]);
}

/** If the focused control has gone, moves the keyboard to `place`, or else to the screen's heading. */
export function keepFocus(place) {
  if (document.activeElement !== document.body && document.activeElement.checkVisibility()) return;
  moveFocus(place ?? document.querySelector("[data-screen]:not([hidden]) h2"));
}

/** Moves the keyboard to something that is no control, so that a second press of Enter does nothing. */
export function moveFocus(place) {
  if (!place) return;
  place.tabIndex = -1;
  place.focus({ preventScroll: true });
}
