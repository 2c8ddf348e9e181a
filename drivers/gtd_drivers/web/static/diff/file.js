// One changed file. Its lines are fetched when it comes near the screen, so a change of any size opens at once.

import { fill, h, whenNear } from "../dom.js";
import { alarm, button } from "../parts.js";
import { number } from "../words.js";
import { visible } from "./code.js";
import { LINE_PIXELS, Lines } from "./lines.js";

const STATUSES = { A: "New", D: "Deleted" };
const USUAL_CONTEXT_LINES = 8;

export const size = ({ added, removed }) =>
  h("span.size", added > 0 && h("ins", `+${number(added)}`), removed > 0 && h("del", `−${number(removed)}`));

export class FileDiff {
  /** The file's `Lines`, once they have come and if it has any. */
  lines = null;
  #server;
  #annotate;
  #content = h("div");
  #loading = null;

  /** `annotate(file)` is called just before the lines are built, and returns the options of `Lines`. */
  constructor(server, file, annotate = () => ({})) {
    [this.#server, this.file, this.#annotate] = [server, file, annotate];
    const name = [file.status === "R" && h("span.muted", visible(file.old_path), " → "), visible(file.path)];
    const onclick = () => this.setOpen(this.body.hidden);
    this.toggle = h("button.file-name", { type: "button", ariaExpanded: true, onclick }, h("span", name));
    this.head = h(
      "div.file-head",
      this.toggle,
      STATUSES[file.status] && h("span.tag", STATUSES[file.status]),
      size(file),
    );
    this.body = h("div", file.remark && h("p.remark", file.remark), this.#content);
    this.element = h("section.file", { ariaLabel: file.path }, this.head, this.body);
    const guess = (file.added + file.removed + (file.status === "M" ? USUAL_CONTEXT_LINES : 0)) * LINE_PIXELS;
    this.#content.style.height = `${guess}px`;
    this.element.style.setProperty("--guess", `${guess}px`);
    whenNear(this.element, () => this.body.hidden || this.load());
  }

  setOpen(isOpen) {
    if (this.body.hidden !== isOpen) return;
    this.body.hidden = !isOpen;
    this.toggle.ariaExpanded = isOpen;
    this.element.classList.toggle("closed", !isOpen);
    if (isOpen) whenNear(this.element, () => this.load());
  }

  load() {
    this.#loading ??= this.#fetch().catch((refusal) => {
      this.#loading = null;
      const again = button("", "Try again", () => this.load());
      this.#show(alarm(refusal, again));
    });
    return this.#loading;
  }

  async #fetch() {
    const query = { old: this.file.old, new: this.file.new, path: this.file.path.toWellFormed() };
    const found = query.old || query.new ? await this.#server.get("lines", query) : { lines: [] };
    const options = this.#annotate(found);
    if (found.lines.length) this.lines = new Lines(found, options);
    this.#show(options.above, this.lines?.element, found.remark && h("p.remark", found.remark));
    if (this.lines) options.onLines?.(this.lines);
    if (this.lines && !found.colours) {
      this.#server.get("lines", { ...query, colours: 1 }).then((colours) => this.lines.colour(colours), console.warn);
    }
  }

  #show(...children) {
    fill(this.#content, children);
    this.#content.style.height = "";
  }
}
