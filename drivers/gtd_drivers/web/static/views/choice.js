// A gate with a message and some ways on: a blocked agent, tests that still fail, a plan to approve.

import { fill, h, prose } from "../dom.js";
import { button, card, noteBox, spoken } from "../parts.js";
import { ShownGate } from "./gate.js";
import { nextTurnNote, noteList } from "./working.js";

export function choiceView(session) {
  const shown = new ShownGate(session);
  const answering = answerBox(session.now.gate, shown);
  const [file, ways, notes] = [h("div"), h("ul.ways"), h("div")];

  function way({ action, describe, unchanged }) {
    const name = action ?? (unchanged ? "Go on" : "Go on with your edits");
    if (!session.acts) return h("li", h("div", h("b", name), describe && spoken(describe)));
    const go = button("", name, () => shown.handIn(unchanged ? "accept" : "hand-in"));
    go.disabled = unchanged === session.now.pending;
    const obstacle = unchanged ? "This needs your edits undone." : "This needs an edit first, in your editor.";
    return h("li", h("div", describe && spoken(describe), go.disabled && h("small", obstacle)), go);
  }

  function update() {
    const { gate } = session.now;
    shown.update();
    fill(file, gate.document?.length > 0 && card(gate.file, prose(gate.document)));
    fill(notes, noteList(session.now));
    // The box stands for the choice that needs an edit.
    const offered = ({ unchanged }) => unchanged || session.now.pending || !(answering && session.acts);
    fill(ways, gate.choices.filter(offered).map(way));
  }

  const words = session.acts && noteBox(shown.drafts, answering ?? nextTurnNote(session));
  const choices = card("Your choices", ways);
  const controls = session.now.gate.takesReply ? [words, choices] : [choices, notes, words];
  return { element: h("div.column", shown.heading(), shown.notices, file, controls), update };
}

/** The box of a gate that words answer, if this is one. */
function answerBox({ takesReply, takesRemarks }, shown) {
  if (takesReply) {
    const send = (text) => shown.handIn("send-back", { comments: [{ text }] });
    return { label: "Your reply to the agent", verb: "Send reply", style: "primary", send };
  }
  const send = (text) => shown.handIn("remark", { text });
  return takesRemarks ? { label: "What should change?", verb: "Send back", send } : null;
}
