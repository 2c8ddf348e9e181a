// What needs you now: a gate, a run at work, or why nothing is running.

import { reviewView } from "../review/view.js";
import { choiceView } from "./choice.js";
import { jobOf, needsYou } from "./fleet.js";
import { questionsView } from "./questions.js";
import { idleView, stoppedView } from "./resting.js";
import { workingView } from "./working.js";

const GATE_VIEWS = { questions: questionsView, review: reviewView, choice: choiceView };
const TURNS = { gate: "Your turn", working: "Working", stopped: "Stopped" };

function phase({ overview, now }) {
  if (overview.driving) return "working";
  if (now.gate) return "gate";
  if (now.running) return "working";
  return now.underWay || now.stop || overview.failure ? "stopped" : "idle";
}

/** The words that lead the tab's title, so that a tab in the background says when it needs you. */
export function whoseTurn(session) {
  if (session.connection === "lost") return "Not connected";
  if (session.overview?.jobs && !session.job) return session.overview.jobs.some(needsYou) && TURNS.gate;
  return session.now?.tip && TURNS[phase(session)];
}

/** The key and the function of the view to show. */
export function nowView(session) {
  const { now, overview } = session;
  return {
    gate: () => [["gate", now.gate.kind, now.tip], GATE_VIEWS[now.gate.kind]],
    working: () => [["working"], workingView],
    stopped: () => [["stopped", now.tip, now.stop, now.problem, overview.failure], stoppedView],
    idle: () => [["idle", now.tip, now.edits, jobOf(session)], idleView],
  }[phase(session)]();
}
