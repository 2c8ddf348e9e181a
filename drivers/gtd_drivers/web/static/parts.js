// The small pieces that more than one view shows.

import { h } from "./dom.js";
import { counted, sentence } from "./words.js";

const MAX_FILES_LISTED = 50;
const CHANGES = { A: "added", M: "edited", D: "deleted" };

/** A button that cannot be pressed again while its action is under way. */
export function button(style, label, action) {
  const element = h(`button.${style}`, { type: "button" }, label);
  element.onclick = async () => {
    if (element.ariaBusy) return;
    element.ariaBusy = true;
    await action();
    element.ariaBusy = null;
  };
  return element;
}

/** The top of a view: whose turn it is, in the colour `tone`, and what about. */
export const heading = (tone, turn, title, ...more) =>
  h("div.heading", h(`p.turn.${tone}`, turn), h("h1", title), more);

export const card = (title, ...children) => h("section.card", { ariaLabel: title }, h("h2", title), children);

export const folded = (title, ...children) => h("details.card", h("summary", title), children);

/** Text from gtd itself, where backticks mark a command. */
export const spoken = (text) =>
  h(
    "p.lines",
    sentence(text)
      .split(/`([^`\n]+)`/)
      .map((part, index) => (index % 2 ? h("code", part) : part)),
  );

export const alarm = ({ message, hint }, ...more) => h("div.alarm", spoken(message), hint && spoken(hint), more);

/** A box for text that grows with it. Ctrl-Enter calls `onSend`. */
export function textBox({ label, value = "", onInput, onSend }) {
  const box = h("textarea", { ariaLabel: label, placeholder: label, rows: 2, value });
  box.oninput = () => onInput(box.value);
  box.onkeydown = ({ key, ctrlKey, metaKey }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) onSend?.();
  };
  return box;
}

/** A box whose text is kept as a draft until its button has passed it on as a note. */
export function noteBox(drafts, { label, verb, style = "", send }) {
  const submit = button(style, verb, async () => {
    if (!box.value.trim()) return box.focus();
    if (!(await send(box.value))) return;
    box.value = "";
    drafts.set("note", undefined);
  });
  const onInput = (text) => drafts.set("note", text);
  const box = textBox({ label, value: drafts.get("note"), onInput, onSend: () => submit.click() });
  return h("div.note-box", box, submit);
}

export function fileList(changes) {
  const rows = changes
    .slice(0, MAX_FILES_LISTED)
    .map(({ status, path }) => h("li", h("code", path), " ", h("span.muted", CHANGES[status])));
  return h("ul.plain", rows, changes.length > rows.length && h("li.muted", `of ${counted(changes.length, "file")}`));
}

/** A list of terms, without those that have no value. */
export function facts(values) {
  const known = Object.entries(values).filter(([, value]) => value || value === 0);
  return h(
    "dl",
    known.map(([term, value]) => [h("dt", term), h("dd", value)]),
  );
}

/** Ask before something that is hard to take back, and return whether the person went on. */
export function confirmed(title, verb, ...explanation) {
  const choices = [h("button", { value: "", autofocus: true }, "Cancel"), h("button.primary", { value: "yes" }, verb)];
  const dialog = h("dialog", { ariaLabel: title }, h("h2", title), explanation, h("div.buttons", choices));
  for (const choice of choices) choice.onclick = () => dialog.close(choice.value);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}
