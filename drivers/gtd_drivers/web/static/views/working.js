// A run at work: what it is for, what the agent says and does, and a way to steer or stop it.

import { fill, h, prose } from "../dom.js";
import { Drafts } from "../drafts.js";
import { button, card, heading, noteBox } from "../parts.js";
import { clock, counted, joined, spent } from "../words.js";
import { jobOf } from "./fleet.js";
import { Transcript } from "./transcript.js";

const FOLLOW_PIXELS = 80;

export function workingView(session) {
  const transcript = new Transcript(session.now.root);
  const [top, about, notes] = [h("div"), h("div"), h("div")];
  const activity = h("div.activity", { role: "log", tabIndex: 0, ariaLabel: "The agent’s words and tools" });
  const [quiet, stop] = [h("p.muted"), button("", "Stop", () => session.act("stop"))];
  activity.append(transcript.element, quiet);

  function update() {
    const { now, overview } = session;
    const isAgent = now.kind === "prompt";
    fill(top, heading("working", isAgent ? "The agent is working" : "Working", title(session), progress(now)));
    fill(about, sketch(now));
    fill(notes, noteList(now));
    stop.hidden = !overview.driving;
    const follows = activity.scrollHeight - activity.scrollTop - activity.clientHeight < FOLLOW_PIXELS;
    transcript.show(session.activity);
    const nothing = isAgent ? "The agent has said nothing yet." : "No agent is at work in this step.";
    fill(quiet, !transcript.element.querySelector(".said, .tool") && nothing);
    if (follows) activity.scrollTop = activity.scrollHeight;
  }

  const box = noteBox(new Drafts(session.now.root), nextTurnNote(session));
  const element = h(
    "div.column",
    h("div.spread", top, stop),
    about,
    h("div.card", activity),
    notes,
    session.acts && box,
  );
  return { element, update };
}

export const nextTurnNote = (session) => ({
  label: "A note for the next agent turn",
  verb: "Leave note",
  send: (text) => session.act("note", { text }),
});

function title(session) {
  const { now } = session;
  if (jobOf(session)?.reason === "queued") return "Waiting for a free slot";
  return now.kind === "message" ? "Getting under way" : now.label;
}

export const progress = (now) =>
  h(
    "p.muted",
    joined(
      now.package && `Package ${now.package.number} of ${now.package.total}`,
      now.since && `Since ${clock(now.since)}`,
      now.agentTurns > 0 && `${counted(now.agentTurns, "agent turn")} so far`,
      now.spend && spent(now.spend),
    ),
  );

export const sketch = (now) => now.sketch && card("You asked for", h("div.sketch", prose(now.sketch)));

export const noteList = ({ notes }) =>
  notes.length > 0 &&
  card(
    "Your notes",
    notes.map((text) => h("p.lines", text)),
  );
