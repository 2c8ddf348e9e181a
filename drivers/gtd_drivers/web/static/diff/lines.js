// The lines of one file's diff. Those far from a change are folded, and those far from the screen are not built yet.

import { fill, h, whenNear } from "../dom.js";
import { counted } from "../words.js";
import { changedStretch, code } from "./code.js";

export const LINE_PIXELS = 20;
const CONTEXT_LINES = 3;
const EXPAND_LINES = 20;
const BLOCK_LINES = 150;
const KINDS = { "+": "added", "-": "removed", " ": "" };

export class Lines {
  element = h("div.diff-lines");
  #marks;
  #lines;
  #colours;
  #between;
  #oldNumbers = [];
  /** For a removed line, this is the number of the line that follows it. */
  #newNumbers = [];
  #partners = new Map();
  #rows = new Map();
  #unbuilt = new Set();

  /** `wanted` are numbers of lines to show though they did not change; `before` and `after` add to a line. */
  constructor({ marks, lines, colours }, { wanted = [], before = () => [], after = () => [] }) {
    [this.#marks, this.#lines, this.#colours, this.#between] = [marks, lines, colours, { before, after }];
    let [oldNumber, newNumber] = [1, 1];
    for (const mark of marks) {
      this.#oldNumbers.push(mark === "+" ? oldNumber : oldNumber++);
      this.#newNumbers.push(mark === "-" ? newNumber : newNumber++);
    }
    this.lastNumber = newNumber - 1;
    for (const { index, 1: removed, 2: added } of marks.matchAll(/(-+)(\+*)/g)) {
      for (let line = index; line < index + Math.min(removed.length, added.length); line++) {
        this.#partners.set(line, line + removed.length).set(line + removed.length, line);
      }
    }
    const shown = new Uint8Array(marks.length);
    const show = (start, end) => shown.fill(1, Math.max(start - CONTEXT_LINES, 0), end + CONTEXT_LINES);
    for (const { index, 0: changed } of marks.matchAll(/[+-]+/g)) show(index, index + changed.length);
    for (const index of wanted.map((number) => this.indexOf(number))) show(index, index + 1);
    const parts = [...shown.join("").matchAll(/0{3,}|(?:1|0{1,2}(?!0))+/g)].map(({ index, 0: run }) =>
      run.startsWith("000") ? this.#gap(index, index + run.length) : this.#blocks(index, index + run.length),
    );
    fill(this.element, parts);
  }

  /** The row of a line of the new version, or the last row if there is no such line. */
  indexOf(number) {
    const index = this.#newNumbers.lastIndexOf(number);
    return index >= 0 ? index : this.#marks.length - 1;
  }

  /** The element of a row, unless it is folded away. */
  row(index) {
    for (const block of this.#unbuilt) if (block.start <= index && index < block.end) block.build();
    return this.#rows.get(index);
  }

  /** The next row that is not folded away, in the direction `step`. */
  neighbour(index, step) {
    for (let next = index + step; next >= 0 && next < this.#marks.length; next += step) if (this.row(next)) return next;
    return index;
  }

  /** Where some rows are in the new version, with the text of those that are not in it. */
  place(first, last) {
    const rows = Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
    const kept = rows.filter((index) => this.#marks[index] !== "-").map((index) => this.#newNumbers[index]);
    if (kept.length) return { line: kept[0], lastLine: kept.at(-1) };
    const line = Math.min(this.#newNumbers[first], this.lastNumber) || null;
    return { line, lastLine: line, removed: rows.map((index) => this.#lines[index]) };
  }

  /** Give a class to the rows from `first` to `last`, and take it from the others. */
  highlight(style, first, last) {
    for (const [index, row] of this.#rows) row.classList.toggle(style, first <= index && index <= last);
  }

  colour(colours) {
    this.#colours = colours;
    for (const [index, row] of this.#rows) fill(row.lastChild, this.#code(index));
  }

  #blocks(start, end) {
    const starts = Array.from({ length: Math.ceil((end - start) / BLOCK_LINES) }, (_, n) => start + n * BLOCK_LINES);
    return starts.map((first) => this.#block(first, Math.min(first + BLOCK_LINES, end)));
  }

  #block(start, end) {
    const element = h("div");
    const build = () => {
      if (!this.#unbuilt.delete(block)) return;
      for (let index = start; index < end; index++) {
        const number = this.#newNumbers[index];
        if (number !== this.#newNumbers[index - 1]) element.append(...this.#between.before(number));
        element.append(this.#row(index));
        if (this.#marks[index] !== "-") element.append(...this.#between.after(number));
      }
      element.style.height = "";
    };
    const block = { start, end, build };
    this.#unbuilt.add(block);
    element.style.height = `${(end - start) * LINE_PIXELS}px`;
    if (this.#rows.size < BLOCK_LINES) build();
    else whenNear(element, build);
    return element;
  }

  #row(index) {
    const mark = this.#marks[index];
    const numbers = h("span.numbers", h("i"), h("i"));
    // Drawn by the stylesheet, so that copied code has no numbers in it.
    if (mark !== "+") numbers.firstChild.dataset.number = this.#oldNumbers[index];
    if (mark !== "-") numbers.lastChild.dataset.number = this.#newNumbers[index];
    const row = h(`div.row.${KINDS[mark]}`, { tabIndex: -1 }, numbers, h("code", this.#code(index)));
    row.dataset.index = index;
    this.#rows.set(index, row);
    return row;
  }

  #code(index) {
    const [line, partner] = [this.#lines[index], this.#lines[this.#partners.get(index)]];
    return code(line, this.#colours?.[index], partner === undefined ? null : changedStretch(line, partner));
  }

  #gap(start, end) {
    const expand = (label, from, to) => {
      const onclick = () => {
        const parts = [from > start && this.#gap(start, from), this.#blocks(from, to), to < end && this.#gap(to, end)];
        gap.replaceWith(...parts.flat().filter(Boolean));
        this.row(from).focus({ preventScroll: true });
      };
      return h("button", { type: "button", onclick }, label);
    };
    const isLong = end - start > 2 * EXPAND_LINES;
    const gap = h(
      "div.gap",
      expand(`Show ${counted(end - start, "unchanged line")}`, start, end),
      isLong && start > 0 && expand(`↓ Next ${EXPAND_LINES}`, start, start + EXPAND_LINES),
      isLong && end < this.#marks.length && expand(`↑ Previous ${EXPAND_LINES}`, end - EXPAND_LINES, end),
    );
    return gap;
  }
}
