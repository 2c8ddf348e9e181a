// The panels around the diagram. Each is a function from the page's view of the project to elements.

import { counted, h } from "./dom.js";
import { alarm, amount, clock, condition, facts, fileList, labelOf, link, tokenCounts, way } from "./parts.js";

const CONTENT_HEADINGS = { message: "Message", prompt: "Prompt", script: "Script", commit: "Commit message" };

export function whoseTurn({ status, workflow }) {
  const { kind, actor } = workflow.states.get(status.state);
  if (status.interrupted) return "Interrupted";
  if (actor === "human") return "Your turn";
  if (actor === "agent") return "The agent’s turn";
  return kind === "script" && actor === "check" ? "A script’s turn" : `Waiting for ${actor}`;
}

export function now(view) {
  const { status, workflow } = view;
  if (!status) return h("p.muted", "Where the process rests will show here as soon as it can be read.");
  const state = workflow.states.get(status.state);
  const ways = state.edges.map((edge) => way(edge, "→ ", link(workflow, edge.target)));
  const since = status.underWay ? `since ${clock(status.since)}` : "no process under way";
  return [
    h("div.spread", h(`span.badge.${state.kind}`, whoseTurn(view)), h("span.muted", since)),
    h("h2", labelOf(workflow, state.name)),
    h("code", link(workflow, state.name, state.name)),
    facts({ Model: state.model, File: state.file && h("code", state.file), "Retries left": status.retriesLeft }),
    h("h3", "Pending changes"),
    status.fileCount ? fileList(status) : h("p.muted", "None yet."),
    h("h3", status.fileCount ? "If these land" : "If it lands like this"),
    outlook(view),
    // A person has to choose among the ways on. Otherwise they are detail, which the inspector has.
    state.kind === "message" && ways.length > 0 && [h("h3", "Your choices"), h("ul.ways", ways)],
  ];
}

function outlook({ status, workflow }) {
  if (status.refusal) return alarm({ ...status.refusal, message: `Refused: ${status.refusal.message}` });
  if (!status.target) return h("p.muted", "Nothing happens.");
  if (!status.edge && !status.redirected) return h("p.muted", "An empty attempt is recorded, and the state stays.");
  return h(
    "p",
    status.edge?.action && h("b", status.edge.action, " "),
    "→ ",
    link(workflow, status.target),
    status.edge && h("small", "on ", condition(status.edge)),
    status.redirected && h("small", "A retry cap is used up, and leads here instead."),
  );
}

export function cost({ history }) {
  const rows = history.models.map((usage) => {
    const bar = Number(usage.cost) > 0 && h("div.bar");
    if (bar) bar.style.width = `${(100 * usage.cost) / history.cost}%`;
    const headline = h("div.spread", h("span", usage.model), amount(usage.cost));
    return h("li", headline, bar, h("small", tokenCounts(usage.tokens)));
  });
  const heading = history.underWay || !history.turns.length ? "Cost so far" : "Cost of the last process";
  return [
    h("div.spread", h("h2", heading), h("span.total", amount(history.cost))),
    rows.length ? h("ul", rows) : h("p.muted", "No turn has recorded one."),
  ];
}

export function inspector({ workflow, history, selected }) {
  const state = workflow.states.get(selected);
  const code = (text) => text && h("code", text);
  const outgoing = state.edges.map((edge) => way(edge, "→ ", link(workflow, edge.target)));
  const incoming = [...workflow.states.values()].flatMap(({ name, edges, retry }) => [
    ...edges.filter(({ target }) => target === selected).map((edge) => way(edge, "← ", link(workflow, name))),
    ...(retry?.otherwise === selected ? [h("li", "← the retry cap of ", link(workflow, name))] : []),
  ]);
  const close = h("button", "Close");
  close.dataset.inspect = "";
  return [
    h("div.spread", h(`span.badge.${state.kind}`, state.actor ?? "commit"), close),
    h("h2", labelOf(workflow, selected)),
    code(selected),
    facts({
      Visits: history.underWay && history.turns.filter(({ target }) => target === selected).length,
      Model: state.model,
      File: code(state.file),
      Mode: state.mode,
      Format: code(state.format),
      Validate: code(state.validate),
      "Review base": code(state.reviewBase),
      Flags: [selected === workflow.initial && "initial", ...state.flags].filter(Boolean).join(", "),
      Cap: state.retry && [
        `${counted(state.retry.max, "visit")} per ${state.retry.per}, then `,
        link(workflow, state.retry.otherwise),
      ],
    }),
    outgoing.length > 0 && [h("h3", "Ways on: the first match wins"), h("ul.ways", outgoing)],
    incoming.length > 0 && [h("h3", "Ways in"), h("ul.ways", incoming)],
    h("h3", `${CONTENT_HEADINGS[state.kind]} template`),
    h("pre", state.content),
  ];
}
