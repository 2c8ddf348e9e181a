// Nothing is running: the run has stopped, the process is over, or none has begun.

import { fill, h, prose } from "../dom.js";
import { alarm, button, card, fileList, heading, spoken } from "../parts.js";
import { addressOf } from "../route.js";
import { jobOf, mergeButton, standing } from "./fleet.js";
import { ending } from "./history.js";
import { Transcript } from "./transcript.js";
import { progress, sketch } from "./working.js";

const TITLES = {
  stalled: "The agent is getting nowhere",
  limit: "The run reached a limit",
  refused: "The last step could not be recorded",
  "config-changed": "The config changed during the agent’s turn",
  error: "The run failed",
  interrupted: "The run was interrupted",
};

export function stoppedView(session) {
  const { now, overview } = session;
  const stop = overview.failure ? { reason: "error", ...overview.failure } : now.stop;
  const needsConsent = ["stalled", "config-changed"].includes(stop?.reason);
  const verb = { stalled: "Try again", error: "Try again", "config-changed": "Accept the config" }[stop?.reason];
  const goOn = button("primary", verb ?? "Go on", () => session.act(needsConsent ? "accept-stop" : "go-on"));
  const transcript = new Transcript(now.root);
  const lastWords = card("What the agent last did", h("div.activity", { tabIndex: 0 }, transcript.element));
  const element = h(
    "div.column",
    heading("stopped", "Stopped", TITLES[stop?.reason] ?? "Nothing is running", progress(now)),
    stop && alarm(stop),
    now.underWay && h("p", "The process rests at ", h("b", now.label), "."),
    session.acts ? h("div", goOn) : spoken("To go on, run `gtd-loop` in the project."),
    sketch(now),
    lastWords,
  );
  const update = () => {
    lastWords.hidden = !transcript.show(session.activity).element.childElementCount;
  };
  return { element, update };
}

export function idleView(session) {
  const { now, job } = session;
  const record = jobOf(session);
  const [top, last] = [h("div"), h("div.stack")];
  const start = session.acts && button("primary", "Start with these edits", () => session.act("go-on"));
  session.server.get("history").then(
    (history) => {
      const isComplete = history.squash && (history.squash.commit === now.tip || record);
      if (isComplete) fill(top, heading("done", record ? standing(record).words : "Done", "The work is committed"));
      else fill(top, heading("", "Idle", now.label, prose(now.message)));
      const link = h("a", { href: addressOf({ job, view: "history" }) }, "See every turn");
      fill(last, history.ending && card(isComplete ? "The commit" : "The last process", ending(history), link));
    },
    (refusal) => fill(top, alarm(refusal)),
  );
  const edits = now.edits.length > 0 && card("Your edits", fileList(now.edits), start);
  const conflict =
    record?.merge === "conflicting" &&
    spoken(`To resolve the conflict, \`git rebase\` the job onto your branch in \`${now.root}\`. Then merge it here.`);
  const merge = record && mergeButton(session, record);
  return {
    element: h("div.column", top, conflict, last, merge && h("div", merge), edits),
  };
}
