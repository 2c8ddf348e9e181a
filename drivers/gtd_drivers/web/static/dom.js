// Building elements. Strings only ever become text nodes, which is what keeps users' text from being markup.

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** Make an element from "tag.class.class", any object of properties, and children; empty ones are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ").trim();
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  for (const child of present(children)) element.append(child);
  return element;
}

/** Give an element new children. If they are the same it is left alone, and otherwise the focus stays in its place. */
export function fill(element, ...children) {
  const fresh = element.cloneNode();
  for (const child of present(children)) fresh.append(child);
  if (fresh.isEqualNode(element)) return;
  const controls = () => [...element.querySelectorAll("a, button")];
  const focused = controls().indexOf(document.activeElement);
  element.replaceChildren(...fresh.childNodes);
  if (focused >= 0) (controls()[focused] ?? controls().at(-1))?.focus({ preventScroll: true });
}

const waiting = new WeakMap();
const observer = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter(({ isIntersecting }) => isIntersecting)) {
      observer.unobserve(target);
      waiting.get(target)();
    }
  },
  { rootMargin: "1200px 0px" },
);

/** Call a function once, when an element is about to be scrolled into sight. */
export function whenNear(element, callback) {
  waiting.set(element, callback);
  observer.observe(element);
}

/** The nodes of Markdown that the server has parsed. */
export function nodes(tree) {
  return tree.map((node) => {
    if (typeof node === "string") return node;
    const { tag, children, ...properties } = node;
    return h(tag, tag === "a" ? { ...properties, target: "_blank", rel: "noreferrer" } : properties, nodes(children));
  });
}

export const prose = (tree) => tree?.length > 0 && h("div.prose", nodes(tree));
