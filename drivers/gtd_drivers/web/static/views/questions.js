// A plan with questions: options to pick, and room for your own words.

import { fill, h, nodes, prose } from "../dom.js";
import { button, card, textBox } from "../parts.js";
import { actionBar, ShownGate } from "./gate.js";

export function questionsView(session) {
  const shown = new ShownGate(session);
  const [form, plan, progress] = [h("div.stack"), h("div"), h("span.muted", { role: "status" })];
  const send = button("primary", "Send answers", () =>
    shown.handIn("answer", { answers: Object.fromEntries(answers()) }),
  );
  let questions = [];

  const answers = () => questions.map((each) => [each.title, shown.drafts.get(each.title) ?? each.answer ?? ""]);

  function showProgress() {
    const answered = answers().filter(([, text]) => text.trim()).length;
    fill(progress, `${answered} of ${questions.length} answered`);
    send.disabled = answered < questions.length;
  }

  function update() {
    const { gate } = session.now;
    shown.update();
    fill(plan, gate.document?.length > 0 && card("The plan", prose(gate.document)));
    // They change only if the file was edited somewhere else.
    if (JSON.stringify(gate.questions) === JSON.stringify(questions)) return;
    questions = gate.questions;
    const fieldsets = answers().map(([title, answer], index) => {
      const onAnswer = (text) => {
        shown.drafts.set(title, text);
        showProgress();
      };
      return question(questions[index], { answer, onAnswer, onSend: () => send.click(), acts: session.acts });
    });
    form.replaceChildren(...fieldsets);
    showProgress();
  }

  const bar = session.acts && actionBar(progress, send);
  return { element: h("div.column.wide", shown.heading(), shown.notices, h("div.summary", form, plan), bar), update };
}

function question({ title, body, options }, { answer, onAnswer, onSend, acts }) {
  const radios = options.map(({ text }) => {
    const onchange = () => {
      own.value = "";
      onAnswer(text);
    };
    return h("input", { type: "radio", name: title, checked: text === answer, onchange });
  });
  const own = textBox({
    label: options.length ? "Or answer in your own words" : "Your answer",
    value: radios.some(({ checked }) => checked) ? "" : answer,
    onInput: (text) => {
      for (const radio of radios) radio.checked = false;
      onAnswer(text);
    },
    onSend,
  });
  const rows = options.map(({ words, recommended }, index) =>
    h("label.option", radios[index], h("span", nodes(words), " ", recommended && h("span.tag.good", "Recommended"))),
  );
  return h(
    "fieldset.card.question",
    { disabled: !acts },
    h("legend", title),
    prose(body),
    rows,
    (acts || own.value) && own,
  );
}
