// The turns, newest first. A row that is already there is never touched, so it stays open and keeps the focus.

import { byId, counted, h } from "./dom.js";
import { amount, clock, facts, fileList, labelOf, link, tokenCounts } from "./parts.js";

let rows = new Map();

export function showTimeline({ history, workflow }) {
  const count = history.turns.length;
  const heading = `${history.underWay ? "" : "Last process: "}${counted(count, "turn")}, newest first`;
  byId("timeline-heading").textContent = count ? heading : "No turns yet";
  const known = rows;
  rows = new Map();
  let below = null;
  for (const [index, turn] of history.turns.entries()) {
    const key = `${workflow.version} ${turn.commit}`;
    const element = known.get(key) ?? row(turn, workflow, index === 0);
    if (!known.delete(key)) byId("turns").insertBefore(element, below);
    rows.set(key, element);
    below = element;
  }
  for (const gone of known.values()) gone.remove();
}

function row(turn, workflow, isFirst) {
  const isEntry = isFirst && turn.source === turn.target && turn.actor === "human";
  const kind = isEntry ? "message" : (workflow.states.get(turn.source)?.kind ?? "");
  const detail = [clock(turn.time), turn.model ?? turn.actor, turn.fileCount && counted(turn.fileCount, "file")];
  const title = [isEntry && "Entered at: ", labelOf(workflow, turn.source)];
  const headline = h("span.spread", h("span", title), amount(turn.cost));
  const details = h("details", h("summary", headline, h("small", detail.filter(Boolean).join(" · "))));
  details.addEventListener("toggle", () => details.append(particulars(turn, workflow)), { once: true });
  return h(`li.${kind}`, details);
}

function particulars(turn, workflow) {
  const list = facts({
    From: link(workflow, turn.source, turn.source),
    To: link(workflow, turn.target, turn.target),
    Actor: turn.actor,
    Commit: h("code", turn.commit.slice(0, 7)),
    Used: tokenCounts(turn.tokens),
  });
  return h("div", list, fileList(turn));
}
