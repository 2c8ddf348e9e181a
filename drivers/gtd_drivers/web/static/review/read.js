// Which files are read. The ticks in the guide's file are the truth; a click shows at once, and is then passed on.

import { h } from "../dom.js";

export class ReadMarks {
  #shown;
  #options;
  #paths;
  #unread;
  #listeners = new Map();
  #unanswered = 0;

  constructor(shown, review, options) {
    [this.#shown, this.#options] = [shown, options];
    this.#paths = new Set(review.chunks.flatMap(({ pointers }) => pointers.map(({ path }) => path)));
    this.#unread = this.#unreadIn(review);
  }

  get total() {
    return this.#paths.size;
  }

  get unreadCount() {
    return this.#unread.size;
  }

  has(path) {
    return this.#paths.has(path);
  }

  isRead(path) {
    return this.has(path) && !this.#unread.has(path);
  }

  /** Call `listener(isRead)` now, and after every change to this path's mark. */
  watch(path, listener) {
    this.#listeners.set(path, [...(this.#listeners.get(path) ?? []), listener]);
    listener(this.isRead(path));
  }

  checkbox(path) {
    const box = h("input", { type: "checkbox", ariaLabel: `Read: ${path}`, disabled: !this.#options.acts });
    box.onchange = () => this.set(path, box.checked);
    this.watch(path, (isRead) => {
      box.checked = isRead;
    });
    return box;
  }

  async set(path, read) {
    if (!(this.#options.acts && this.has(path))) return;
    this.#show(path, read);
    // A guide with every box ticked is a sign-off to any run that finds it, so the last mark stays in the browser.
    const { drafts } = this.#shown;
    if (!this.unreadCount && !drafts.get("last read")) return drafts.set("last read", path);
    if (drafts.get("last read") === path) drafts.set("last read", undefined);
    this.#unanswered++;
    const done = await this.#shown.act("mark-read", { paths: [path], read });
    this.#unanswered--;
    if (!done) this.#show(path, !read);
  }

  /** Take over the ticks in the file, unless some of ours are still on their way there. */
  take(review) {
    if (this.#unanswered) return;
    const unread = this.#unreadIn(review);
    for (const path of this.#paths) if (unread.has(path) === this.isRead(path)) this.#show(path, !unread.has(path));
  }

  #unreadIn(review) {
    return new Set(review.unread.filter((path) => path !== this.#shown.drafts.get("last read")));
  }

  #show(path, isRead) {
    if (isRead) this.#unread.delete(path);
    else this.#unread.add(path);
    for (const listener of this.#listeners.get(path) ?? []) listener(isRead);
    this.#options.onChange();
  }
}
