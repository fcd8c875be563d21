// Strings become text nodes, never markup, so nothing from a message or the catalogue can run.

export const byId = (id) => document.getElementById(id);

/** h("p.note", {title: "..."}, ...children). The attributes are optional. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  return fill(element, children);
}

export const svg = (tag, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), children);

function fill(element, children) {
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

const shown = new WeakMap();

/** Draws only when the data has changed, which keeps focus, selections and open details. */
export function redraw(element, data, draw) {
  const key = JSON.stringify(data);
  if (shown.get(element) === key) return false;
  shown.set(element, key);
  element.replaceChildren(...[draw()].flat(Infinity).filter(Boolean));
  return true;
}
