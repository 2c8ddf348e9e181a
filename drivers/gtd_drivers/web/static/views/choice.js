// A gate with a message and some ways on: a blocked agent, tests that still fail, a plan to approve.

import { fill, h, prose } from "../dom.js";
import { button, card, heading, noteBox, spoken } from "../parts.js";
import { ShownGate } from "./gate.js";

export function choiceView(session) {
  const shown = new ShownGate(session);
  const [file, ways] = [h("div"), h("ul.ways")];

  function way({ action, describe, unchanged }) {
    const name = action ?? (unchanged ? "Go on" : "Go on with your edits");
    const go = button("", name, () => shown.handIn(unchanged ? "accept" : "hand-in"));
    go.disabled = unchanged === session.now.pending;
    const obstacle = unchanged ? "This needs your edits undone." : "This needs an edit first, in your editor.";
    return h("li", h("div", describe && spoken(describe), go.disabled && h("small", obstacle)), go);
  }

  function update() {
    const { gate } = session.now;
    shown.update();
    fill(file, gate.document?.length > 0 && card(gate.file, prose(gate.document)));
    fill(ways, gate.choices.map(way));
  }

  const { label, message, takesReply } = session.now.gate;
  const reply = { label: "Your reply to the agent", verb: "Send reply", style: "primary" };
  const sendReply = (text) => shown.handIn("send-back", { comments: [{ text }] });
  const note = { label: "A note for the next agent turn", verb: "Leave note" };
  const sendNote = (text) => session.act("note", { text });
  const controls = takesReply
    ? [card("Reply", noteBox(shown.drafts, { ...reply, send: sendReply })), card("Or", ways)]
    : [card("Your choices", ways, noteBox(shown.drafts, { ...note, send: sendNote }))];
  const top = heading("yours", "Your turn", label, prose(message));
  return { element: h("div.column", top, shown.notices, session.acts && controls, file), update };
}
