// A file under review: its diff, with the guide's notes and your comments between the lines.

import { FileDiff } from "../diff/file.js";
import { allowPicking } from "../diff/picking.js";
import { h, nodes } from "../dom.js";
import { button } from "../parts.js";

export class ReviewedFile {
  #pointers;
  #comments;
  #findings;
  #above = h("div");

  /** `pointers` are those of the guide into this file. */
  constructor(server, file, pointers, { marks, comments, findings }) {
    [this.path, this.#pointers, this.#comments, this.#findings] = [file.path, pointers, comments, findings];
    this.diff = new FileDiff(server, file, (found) => this.#annotate(found));
    this.element = this.diff.element;
    if (comments.acts) this.diff.head.append(button("quiet", "Comment", () => this.commentOnFile()));
    if (!marks.has(this.path)) return;
    this.diff.head.append(h("label.read", marks.checkbox(this.path), "Read"));
    marks.watch(this.path, (isRead) => this.#fold(isRead && !comments.on(this.path).length));
  }

  /** Scroll to the file, or to a line of its new version. */
  async reveal(line) {
    this.diff.setOpen(true);
    this.element.scrollIntoView();
    this.diff.toggle.focus({ preventScroll: true });
    await this.diff.load();
    const row = line && this.diff.lines?.row(this.diff.lines.indexOf(line));
    (row || this.element).scrollIntoView({ block: row ? "center" : "start" });
    if (row) row.focus({ preventScroll: true });
  }

  async commentOnFile() {
    this.diff.setOpen(true);
    await this.diff.load();
    this.#comments.add({ path: this.path }, (box) => this.#above.append(box));
  }

  #fold(isFolded) {
    // Folded from half way down, it would leave the reader somewhere in the files below.
    const wasAbove =
      isFolded && this.element.contains(document.activeElement) && this.element.getBoundingClientRect().top < 0;
    this.diff.setOpen(!isFolded);
    if (wasAbove) this.element.scrollIntoView();
  }

  #annotate({ marks = "" }) {
    const lastLine = marks.replaceAll("-", "").length;
    const placed = (line) => (line <= lastLine && line) || 0;
    const drafts = this.#comments.on(this.path);
    const before = (line) =>
      this.#pointers
        .filter((pointer) => placed(pointer.line) === line && pointer.note.length > 0)
        .map(({ note }) => h("p.guide-note", nodes(note)));
    const after = (line) =>
      drafts.filter((comment) => placed(comment.lastLine) === line).map((comment) => this.#comments.box(comment));
    this.#above.append(...this.#findings.about(this.path), ...before(0), ...after(0));
    const wanted = [...this.#pointers, ...drafts].flatMap((each) => [each.line, each.lastLine]).filter(placed);
    const onLines = (lines) =>
      this.#comments.acts && allowPicking(lines, (first, last) => this.#commentOn(first, last));
    return { above: this.#above, before, after, wanted, onLines };
  }

  #commentOn(first, last) {
    const { lines } = this.diff;
    this.#comments.add({ path: this.path, ...lines.place(first, last) }, (box) => lines.row(last).after(box));
  }
}
