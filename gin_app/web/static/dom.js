// Elements are built from nodes and text alone, never from markup, so a name is always just text.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value === null || value === undefined) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export function el(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** The names of the true entries, for a class attribute. */
export function classes(flags) {
  return Object.keys(flags).filter((name) => flags[name]).join(" ");
}

/** A button that `key` also presses. The second click of a double click does nothing. */
export function button(label, act, { key, look, name = key, disabled, repeats } = {}) {
  const onclick = (event) => (repeats || event.detail < 2) && act();
  const attributes = { class: look, "aria-keyshortcuts": key, "data-name": name, disabled, onclick };
  return el("button", attributes, label);
}

/** A table whose first column names the rows. */
export function grid(headings, rows, total) {
  const line = ([label, ...cells]) =>
    el("tr", {}, el("th", { scope: "row" }, label), cells.map((cell) => el("td", {}, cell)));
  return el(
    "table",
    { class: "figures" },
    headings && el("thead", {}, el("tr", {}, headings.map((h) => el("th", { scope: "col" }, h)))),
    el("tbody", {}, rows.map(line)),
    total && el("tfoot", {}, line(total)),
  );
}

export const percent = (share) => `${Math.round(100 * share)}%`;
