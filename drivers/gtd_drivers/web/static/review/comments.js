// The comments of this round. They are drafts, and can be changed or removed, until the work is sent back.

import { h } from "../dom.js";
import { button, textBox } from "../parts.js";

function placeInWords({ path, line, lastLine }) {
  if (!line) return path ? "this file" : "the whole change";
  return lastLine > line ? `lines ${line} to ${lastLine}` : `line ${line}`;
}

export class Comments {
  /** Holds the comments that are on no file. */
  general = h("div.stack");
  #drafts;
  #all;
  #latest = null;
  #onChange;

  constructor(drafts, { acts, onChange }) {
    [this.#drafts, this.#onChange, this.acts] = [drafts, onChange, acts];
    this.#all = (acts && drafts.get("comments")) || [];
    this.general.append(...this.on(undefined).map((comment) => this.box(comment)));
  }

  paths() {
    return this.#written().flatMap(({ path }) => path ?? []);
  }

  on(path) {
    return this.#written().filter((comment) => comment.path === path);
  }

  /** Begin a comment at a place, and put the cursor in it. `insert` puts its box on the page. */
  add(place, insert) {
    const comment = { ...place, text: "" };
    const box = this.box(comment, document.activeElement);
    // One that was left empty has made way for this one, as when a Shift-click widens it.
    if (!this.#latest?.comment.text.trim()) this.#latest?.box.remove();
    this.#latest = { comment, box };
    this.#all.push(comment);
    insert(box);
    box.querySelector("textarea").focus();
  }

  addGeneral() {
    this.add({}, (box) => this.general.append(box));
  }

  /** `opener` gets the focus back when the person is done. */
  box(comment, opener) {
    const leave = () => opener?.focus({ preventScroll: true });
    const remove = () => {
      this.#all = this.#all.filter((other) => other !== comment);
      element.remove();
      this.#save();
      leave();
    };
    const onInput = (text) => {
      comment.text = text;
      this.#save();
    };
    const place = comment.removed ? "what was removed" : placeInWords(comment);
    const element = h(
      "div.comment",
      h("div.spread", h("small", `Your comment on ${place}`), button("link", "Remove", remove)),
      comment.removed && h("pre", comment.removed.join("\n")),
      textBox({ label: "Ask for a change, or ask a question", value: comment.text, onInput, onSend: leave }),
    );
    element.addEventListener("keydown", ({ key }) => key === "Escape" && (comment.text.trim() ? leave() : remove()));
    return element;
  }

  /** The comments as the server takes them. Removed lines have no number there, so they are quoted. */
  toSend() {
    return this.#written().map(({ path, line, lastLine, removed, text }) => ({
      text: removed ? `On what was removed here:\n${removed.map((each) => `> ${each}\n`).join("")}\n${text}` : text,
      path,
      line,
      last_line: lastLine > line ? lastLine : null,
    }));
  }

  #written() {
    return this.#all.filter(({ text }) => text.trim());
  }

  #save() {
    this.#drafts.set("comments", this.#written().length ? this.#written() : undefined);
    this.#onChange();
  }
}
