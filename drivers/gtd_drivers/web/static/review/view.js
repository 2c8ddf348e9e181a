// A review: the evidence first, then the guide beside the diff, and at the bottom the two ways out.

import { fill, h } from "../dom.js";
import { button, confirmed } from "../parts.js";
import { actionBar, ShownGate } from "../views/gate.js";
import { sketch } from "../views/working.js";
import { counted, joined, number } from "../words.js";
import { Changes } from "./changes.js";
import { Comments } from "./comments.js";
import { Findings } from "./evidence.js";
import { messageCard } from "./message.js";
import { ReadMarks } from "./read.js";
import { conversation, writtenComments } from "./rounds.js";

export function reviewView(session) {
  const { now, acts } = session;
  const current = () => session.now.gate.review;
  const shown = new ShownGate(session);
  const marks = new ReadMarks(shown, current(), { acts, onChange: showProgress });
  const comments = new Comments(shown.drafts, { acts, onChange: showProgress });
  const findings = new Findings(shown.drafts, current().evidence, { acts, onJump: (path) => changes.jump(path) });
  const changes = new Changes(session, { marks, comments, findings });
  const message = messageCard(session, shown);
  const [progress, written] = [h("span.muted", { role: "status" }), h("div")];
  const sendBack = button("", "Send back", async () => {
    if (await message.save()) await shown.handIn("send-back", { comments: comments.toSend() });
  });
  const signOff = button("go", "Sign off", async () => {
    if ((await readEnough(marks, findings)) && (await message.save())) await shown.handIn("approve");
  });

  function showProgress() {
    const count = comments.toSend().length + current().comments.length;
    const asks = count > 0 || current().commented;
    const read = marks.total > 0 && `${number(marks.total - marks.unreadCount)} of ${number(marks.total)} read`;
    fill(progress, joined(read, count > 0 && counted(count, "comment")));
    Object.assign(sendBack, { disabled: !asks, className: asks ? "primary" : "", title: asks ? "" : "Comment first" });
    Object.assign(signOff, { disabled: asks, title: asks ? "Remove your comments and edits to sign off" : "" });
  }

  function update() {
    shown.update();
    marks.take(current());
    message.update();
    fill(written, writtenComments(current(), now.gate.file));
    showProgress();
  }

  const { rounds } = current();
  const turn = joined("Your turn", rounds.length > 0 && `Round ${rounds.length + 1}`);
  const summary = h(
    "div.summary",
    h(
      "div.stack",
      findings.element,
      conversation(rounds, (path, line) => changes.jump(path, line)),
      shown.notices,
      written,
    ),
    h("div.stack", message.element, sketch(now)),
  );
  const element = h(
    "div.column.full",
    shown.heading(turn),
    summary,
    changes.element,
    acts &&
      actionBar(
        progress,
        button("quiet", "Comment", () => comments.addGeneral()),
        sendBack,
        signOff,
      ),
  );
  return { element, update, onKey: (event) => changes.onKey(event) };
}

/** Signing off ticks every box, so whatever is still unread is named first. */
function readEnough(marks, findings) {
  const [files, unread] = [marks.unreadCount, findings.unread()];
  if (!files && !unread.length) return true;
  return confirmed(
    "Sign off without reading everything?",
    "Sign off anyway",
    files > 0 && h("p", `You have not marked ${counted(files, "file")} as read.`),
    unread.map(({ text }) => h("p.finding", text)),
  );
}
