// What gtd itself has established about the tests. Findings inform, and stop nothing.

import { h } from "../dom.js";
import { button, card, spoken } from "../parts.js";
import { counted } from "../words.js";

const MAX_PATHS = 6;
const TITLES = {
  "old-tests-fail": "Tests from before the change now fail",
  "fewer-tests": "Fewer tests pass than before",
  "fix-changed-tests": "A fix changed the tests",
  "tests-prove-nothing": "The new tests also pass without the change",
  flaky: "The same code failed and then passed",
  "not-established": "One check could not be made",
};

const title = ({ kind }) => TITLES[kind] ?? kind;

export class Findings {
  #drafts;
  #findings;

  constructor(drafts, evidence, options) {
    [this.#drafts, this.#findings] = [drafts, evidence?.findings ?? []];
    const rows = this.#findings.map((finding) => this.#row(finding, options));
    this.element =
      evidence &&
      card(
        "Evidence",
        h(`p.verdict.${evidence.tested ? "good" : "open"}`, evidence.summary),
        rows.length ? h("ul.findings", rows) : h("p.muted", "gtd has no findings about the tests."),
      );
  }

  unread() {
    return this.#findings.filter(({ text }) => !this.#drafts.get(`read: ${text}`));
  }

  /** The findings about a file, to stand above its diff. */
  about(path) {
    return this.#findings
      .filter(({ paths }) => paths.includes(path))
      .map((finding) => h("details.finding", h("summary", title(finding)), spoken(finding.text)));
  }

  #row(finding, { acts, onJump }) {
    const name = `read: ${finding.text}`;
    const box = h("input", { type: "checkbox", checked: Boolean(this.#drafts.get(name)) });
    box.onchange = () => this.#drafts.set(name, box.checked || undefined);
    const links = finding.paths.slice(0, MAX_PATHS).map((path) => button("link.path", path, () => onJump(path)));
    const more = finding.paths.length - links.length;
    return h(
      "li.finding",
      h(
        "div",
        h("b", title(finding)),
        spoken(finding.text),
        h("div.paths", links, more > 0 && h("small", `and ${counted(more, "other")}`)),
      ),
      acts && h("label.read", box, "Read"),
    );
  }
}
