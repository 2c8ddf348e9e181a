// The agent's guide to its change: the order in which to read it, and what each part is for.

import { visible } from "../diff/code.js";
import { h, nodes, prose } from "../dom.js";

const WHOLE_PROJECT = ".";

export function guide(chunks, marks, onJump) {
  function pointer({ path, line, note }) {
    const cut = path.lastIndexOf("/") + 1;
    const name = [
      h("span.muted", visible(path.slice(0, cut))),
      visible(path.slice(cut)),
      line && h("span.muted", `:${line}`),
    ];
    const link = path !== WHOLE_PROJECT && h("button.path", { onclick: () => onJump(path, line) }, name);
    return h("li", marks.checkbox(path), h("div", link, h("p", nodes(note))));
  }

  const sections = chunks.map(({ title, words, pointers }) =>
    h("section", title && h("h3", title), prose(words), h("ul", pointers.map(pointer))),
  );
  return h("aside.guide", { ariaLabel: "Guide" }, h("h2", "Guide"), sections);
}
