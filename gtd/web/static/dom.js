// Building elements. Strings only ever become text nodes, which is what keeps users' text from being markup.

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** Make an element from "tag.class.class"; children that are false, null or empty are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  element.append(...present(children));
  return element;
}

/** Give an element new children. If they are the same it is left alone, and otherwise the focus stays in its place. */
export function fill(element, ...children) {
  const fresh = element.cloneNode();
  fresh.append(...present(children));
  if (fresh.isEqualNode(element)) return;
  const buttons = () => [...element.querySelectorAll("button")];
  const focused = buttons().indexOf(document.activeElement);
  element.replaceChildren(...fresh.childNodes);
  if (focused >= 0) (buttons()[focused] ?? buttons().at(-1))?.focus({ preventScroll: true });
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** The machines around a state or machine, outermost first, and then itself. */
export const lineage = (name) => name.split(".").map((_, index, parts) => parts.slice(0, index + 1).join("."));
