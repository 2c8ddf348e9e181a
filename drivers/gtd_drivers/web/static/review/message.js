// The commit message, which can be reworded in place.

import { fill, h } from "../dom.js";
import { button, card, textBox } from "../parts.js";

export function messageCard(session, shown) {
  const written = () => session.now.gate?.review?.commitMessage ?? "";
  const draft = () => shown.drafts.get("message");
  const isReworded = () => draft() !== undefined && draft().trim() !== written();

  /** Pass on any new wording, and return whether the file now has what is shown. */
  async function save() {
    if (isReworded() && !(await shown.act("reword", { message: draft() }))) return false;
    return revert();
  }

  function revert() {
    shown.drafts.set("message", undefined);
    update();
    return true;
  }

  function onInput(text) {
    shown.drafts.set("message", text);
    update();
  }

  function update() {
    if (box.value !== (draft() ?? written())) box.value = draft() ?? written();
    fill(fixed, written());
    buttons.hidden = !isReworded();
  }

  const box = textBox({ label: "Commit message", onInput, onSend: save });
  const fixed = h("pre.commit-message");
  const buttons = h("div.buttons", button("quiet", "Revert", revert), button("", "Save message", save));
  box.classList.add("commit-message");
  const isEditable = session.acts && session.now.gate.review.rewordable;
  return {
    element: (isEditable || written()) && card("Commit message", isEditable ? [box, buttons] : fixed),
    update,
    save,
  };
}
