// One state in full: its settings, its ways on and in, and its template.

import { h } from "../dom.js";
import { facts } from "../parts.js";
import { counted } from "../words.js";

const CONTENT_HEADINGS = { message: "Message", prompt: "Prompt", script: "Script", commit: "Commit message" };

const code = (text) => text && h("code", text);

/** `inspect` is called with the name of another state that the person picks, or with null to close. */
export function inspector({ workflow, history, selected }, inspect) {
  const state = workflow.states.get(selected);
  const link = (name) =>
    h("button.link", { title: name, onclick: () => inspect(name) }, workflow.states.get(name)?.label || name);
  const outgoing = [
    ...state.edges.map((edge) => way(edge, "→ ", link(edge.target))),
    ...state.instead.map(({ condition, target }) => h("li", "Passed over if ", code(condition), " → ", link(target))),
  ];
  const incoming = [...workflow.states.values()].flatMap(({ name, edges, retry, instead }) => [
    ...edges.filter(({ target }) => target === selected).map((edge) => way(edge, "← ", link(name))),
    ...instead.filter(({ target }) => target === selected).map(() => h("li", "← in place of ", link(name))),
    ...(retry?.otherwise === selected ? [h("li", "← the retry cap of ", link(name))] : []),
  ]);
  const { retry } = state;
  return [
    h("div.spread", h("h1", state.label || selected), h("button", { onclick: () => inspect(null) }, "Close")),
    facts({
      Name: code(selected),
      Actor: state.actor,
      Visits: history?.underWay && history.turns.filter(({ target }) => target === selected).length,
      Model: state.model,
      File: code(state.file),
      Mode: state.mode,
      Format: code(state.format),
      Validate: code(state.validate),
      "Review base": code(state.reviewBase),
      Flags: [selected === workflow.initial && "initial", ...state.flags].filter(Boolean).join(", "),
      Cap: retry && [`${counted(retry.max, "visit")} per ${retry.per}, then `, link(retry.otherwise)],
    }),
    outgoing.length > 0 && [h("h2", "Ways on: the first match wins"), h("ul.plain", outgoing)],
    incoming.length > 0 && [h("h2", "Ways in"), h("ul.plain", incoming)],
    h("h2", `${CONTENT_HEADINGS[state.kind]} template`),
    h("pre", state.content),
  ];
}

/** An edge, action first; `end` says where it leads or comes from. */
function way({ action, describe, pattern, gloss }, ...end) {
  const condition = h("span.muted", gloss ? [`${gloss} (`, code(pattern), ")"] : code(pattern));
  return h("li", h("div", action && h("b", action, " "), condition), describe && h("p", describe), h("div", end));
}
