// An agent's words and tools, in the order in which they came.

import { h, prose } from "../dom.js";
import { spoken } from "../parts.js";
import { number } from "../words.js";

export class Transcript {
  element = h("ol.transcript");
  #entries = null;
  #count = 0;
  #tools = new Map();
  #root;

  /** Paths are shown from the worktree's `root`. */
  constructor(root) {
    this.#root = root;
  }

  /** Show a list that may have grown since the last call. Another list takes its place. */
  show(entries) {
    if (entries !== this.#entries) {
      this.element.replaceChildren();
      [this.#entries, this.#count] = [entries, 0];
    }
    for (const entry of entries.slice(this.#count)) {
      const row = this.#row(entry);
      if (row) this.element.append(row);
    }
    this.#count = entries.length;
    return this;
  }

  #row(entry) {
    switch (entry.type) {
      case "prompt":
        return h("li", h("details", h("summary", "The prompt"), h("pre", entry.text)));
      case "message_update":
        if (entry.continues) this.element.lastChild.remove();
        return h("li.said", prose(entry.text));
      case "tool_execution_start":
        this.#tools.set(
          entry.id,
          h("li.tool", h("b", entry.name), h("code", entry.detail?.replaceAll(`${this.#root}/`, ""))),
        );
        return this.#tools.get(entry.id);
      case "tool_execution_end":
        if (entry.failed) this.#tools.get(entry.id)?.append(h("span.tag.bad", "Failed"));
        return null;
      case "agent_end":
        return entry.failure && h("li.trouble", `The agent failed: ${entry.failure}`);
      case "retry":
      case "notice":
        return h("li.trouble", spoken(entry.message));
      case "cut":
        return h("li.muted", `${number(entry.bytes)} bytes were left out here.`);
      default:
        return null;
    }
  }
}
