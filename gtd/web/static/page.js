// Polls the server, and keeps every part of the page in step with the answer.

import { Diagram } from "./diagram.js";
import { byId, fill } from "./dom.js";
import * as panels from "./panels.js";
import { alarm } from "./parts.js";
import { showTimeline } from "./timeline.js";

const POLL_MILLISECONDS = 500;
const MAX_GAP_MILLISECONDS = 5000;

const view = { workflow: null, history: null, status: null, resting: null, selected: null };
const diagram = new Diagram(inspect);
let lastAnswer = "";
let lastAnswerTime = 0;
let opener = null;

async function get(path) {
  const response = await fetch(path);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

async function refresh() {
  const now = await get(Date.now() - lastAnswerTime > MAX_GAP_MILLISECONDS ? "now.json?afresh=1" : "now.json");
  lastAnswerTime = Date.now();
  if (JSON.stringify(now) === lastAnswer) return;
  if (now.workflow && now.workflow !== view.workflow?.version) adoptWorkflow(await get("workflow.json"), now.workflow);
  if (now.history !== view.history?.version) view.history = { ...(await get("history.json")), version: now.history };
  view.status = now.status;
  // Through a fault, the diagram stays where it was.
  view.resting = now.status?.state ?? view.resting;
  show(now);
  lastAnswer = JSON.stringify(now);
}

function adoptWorkflow(workflow, version) {
  view.workflow = { ...workflow, version, states: new Map(workflow.states.map((state) => [state.name, state])) };
  if (!view.workflow.states.has(view.selected)) view.selected = null;
  fill(byId("find"), new Option("Find a state…", ""), workflow.states.map(({ name }) => new Option(name, name)));
}

function show({ project, problem, status }) {
  document.title = [status && panels.whoseTurn(view), project, "gtd"].filter(Boolean).join(" · ");
  document.body.classList.toggle("alone", !view.resting);
  fill(byId("project"), project);
  fill(byId("branch"), status?.branch, !status && !problem && "not a git repository: the workflow alone");
  fill(byId("problem"), problem && alarm(problem));
  byId("workflow").hidden = !view.workflow;
  if (!view.workflow) return;
  fill(byId("now"), panels.now(view));
  fill(byId("cost"), panels.cost(view));
  showTimeline(view);
  showInspector();
  diagram.update(view);
}

function showInspector() {
  byId("inspector").hidden = !view.selected;
  byId("find").value = view.selected ?? "";
  fill(byId("inspector"), view.selected && panels.inspector(view));
}

/** Open the inspector on a state, or close it and hand the focus back. */
function inspect(name) {
  const [last, from] = [view.selected, document.activeElement];
  view.selected = name || null;
  showInspector();
  if (name) {
    if (from.isConnected && !byId("inspector").contains(from)) opener = from;
    byId("inspector").scrollTop = 0;
    // Arrow keys step through the list of states, which they could not if the focus left it.
    if (from !== byId("find")) byId("inspector").focus({ preventScroll: true });
    diagram.reveal(name);
  } else if (last) {
    if (opener?.isConnected) opener.focus({ preventScroll: true });
    else diagram.focus(last);
    diagram.update(view);
  }
}

async function poll() {
  try {
    await refresh();
    connected(true);
  } catch (error) {
    console.warn(error);
    lastAnswer = "";
    connected(false);
  }
  setTimeout(poll, document.hidden ? 3 * POLL_MILLISECONDS : POLL_MILLISECONDS);
}

function connected(isLive) {
  document.body.classList.toggle("offline", !isLive);
  fill(byId("connection"), isLive ? "Live" : "Not connected; trying again");
}

addEventListener("click", ({ target }) => "inspect" in target.dataset && inspect(target.dataset.inspect));
addEventListener("keydown", ({ key }) => key === "Escape" && inspect(null));
byId("find").onchange = ({ target }) => inspect(target.value);
poll();
