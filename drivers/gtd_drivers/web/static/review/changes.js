// The guide beside the changed files, which come in the guide's order.

import { size } from "../diff/file.js";
import { fill, h } from "../dom.js";
import { alarm, button } from "../parts.js";
import { counted } from "../words.js";
import { ReviewedFile } from "./file.js";
import { guide } from "./guide.js";

const KEYS = { j: "next file", k: "previous file", r: "mark as read", c: "comment" };
// A file is the one being read until its last lines have gone under the bars at the top.
const TOP_PIXELS = 100;

export class Changes {
  #session;
  #review;
  #tip;
  #parts;
  #base;
  #files = [];
  #summary = h("div.spread");
  #list = h("div.files");

  /** `parts` are the review's read marks, comments and findings. */
  constructor(session, parts) {
    [this.#session, this.#review, this.#tip, this.#parts] = [session, session.now.gate.review, session.now.tip, parts];
    // First, so that git lists the files while the guide is being built.
    this.#show(this.#review.base);
    const keys = Object.entries(KEYS).map(([key, words]) => h("span", h("kbd", key), ` ${words}`));
    const hints = session.acts && h("p.keys", h("span", "Click or drag over line numbers to comment"), keys);
    this.element = h(
      "div.changes",
      guide(this.#review.chunks, parts.marks, (path, line) => this.jump(path, line)),
      h("div.stack", this.#summary, hints, parts.comments.general, this.#list),
    );
  }

  /** Scroll to a file, which may be one that did not change in this round. */
  async jump(path, line) {
    const find = () => this.#files.find((file) => file.path === path || file.diff.file.old_path === path);
    if (!find() && this.#base !== this.#review.start) await this.#show(this.#review.start);
    await find()?.reveal(line);
  }

  onKey(event) {
    if (!(event.key in KEYS)) return;
    event.preventDefault();
    const focused = this.#files.findIndex(
      ({ element }) => element.contains(document.activeElement) && isInSight(element),
    );
    const index = focused >= 0 ? focused : this.#files.findIndex(({ element }) => isInSight(element));
    const file = this.#files[index];
    const isAtTop = focused >= 0 || file?.element.getBoundingClientRect().top < TOP_PIXELS;
    if (event.key === "j") this.#files[isAtTop ? index + 1 : Math.max(index, 0)]?.reveal();
    if (event.key === "k") this.#files[index - 1]?.reveal();
    if (!(file && this.#session.acts)) return;
    if (event.key === "c") file.commentOnFile();
    if (event.key === "r") {
      const isRead = !this.#parts.marks.isRead(file.path);
      this.#parts.marks.set(file.path, isRead);
      if (isRead) this.#files[index + 1]?.reveal();
    }
  }

  async #show(base) {
    this.#base = base;
    const { server, now } = this.#session;
    const found = await server.get("files", { base, tip: this.#tip }).catch((refusal) => refusal);
    if (found instanceof Error) return fill(this.#list, alarm(found));
    if (base !== this.#base) return;
    const isCode = ({ path }) => !now.steering.some((place) => path === place || path.startsWith(`${place}/`));
    const files = found.filter(isCode);
    const pointers = Map.groupBy(
      this.#review.chunks.flatMap((chunk) => chunk.pointers),
      ({ path }) => path,
    );
    const ranks = new Map([...pointers.keys()].map((path, rank) => [path, rank]));
    files.sort((a, b) => (ranks.get(a.path) ?? ranks.size) - (ranks.get(b.path) ?? ranks.size));
    this.#files = files.map((file) => new ReviewedFile(server, file, pointers.get(file.path) ?? [], this.#parts));
    const total = (name) => files.reduce((sum, file) => sum + file[name], 0);
    const title = h(
      "h2",
      `${counted(files.length, "file")} changed `,
      size({ added: total("added"), removed: total("removed") }),
    );
    fill(this.#summary, title, this.#review.base !== this.#review.start && this.#switch());
    this.#list.replaceChildren();
    for (const { element } of this.#files) this.#list.append(element);
    const shown = new Set(files.map(({ path }) => path));
    const unread = [...pointers.keys()].filter((path) => !this.#parts.marks.isRead(path));
    this.#offerTheRest(
      new Set([...unread, ...this.#parts.comments.paths()].filter((path) => path !== "." && !shown.has(path))),
    );
  }

  /** A file that has not changed in this round may still be unread, or have a comment of yours. */
  #offerTheRest(rest) {
    if (!rest.size || this.#base === this.#review.start) return;
    const link = button("link", "Show the whole change", () => this.#show(this.#review.start));
    this.#list.append(
      h("p.muted", `Unchanged since, but unread or with a comment: ${counted(rest.size, "file")}. `, link),
    );
  }

  #switch() {
    const choice = (label, base) =>
      Object.assign(
        button("", label, () => this.#show(base)),
        { ariaPressed: base === this.#base },
      );
    return h(
      "div.switch",
      choice("Since your comments", this.#review.base),
      choice("The whole change", this.#review.start),
    );
  }
}

function isInSight(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > TOP_PIXELS - 20 && top < innerHeight;
}
