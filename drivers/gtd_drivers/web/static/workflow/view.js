// The workflow as a diagram, with the path that the process has taken and an inspector for any state.

import { fill, h } from "../dom.js";
import { Diagram } from "./diagram.js";
import { inspector } from "./inspector.js";

const LEGEND = {
  message: "Person",
  prompt: "Agent",
  script: "Script",
  machine: "Machine: click to unfold",
  path: "Path taken",
};

export function workflowView(session) {
  const view = { workflow: null, history: null, resting: null, selected: null };
  const diagram = new Diagram(session.server, inspect);
  const find = h("select", { ariaLabel: "Inspect a state", onchange: () => inspect(find.value) });
  const panel = h("aside.inspector", { tabIndex: -1, ariaLabel: "Inspector", hidden: true });
  const legend = Object.entries(LEGEND).map(([style, words]) => h(`li.${style}`, words));
  const board = h(
    "div.board",
    h("div.tools", diagram.tools, find),
    diagram.canvas,
    diagram.fault,
    h("ul.legend", legend),
  );
  const element = h("div.workflow", { hidden: true }, board, panel);
  let readFor;

  function showInspector() {
    panel.hidden = !view.selected;
    find.value = view.selected ?? "";
    fill(panel, view.selected && inspector(view, inspect));
  }

  /** Open the inspector on a state, or close it and hand the focus back. */
  function inspect(name) {
    const last = view.selected;
    view.selected = name || null;
    showInspector();
    if (name) {
      // Arrow keys step through the list of states, which they could not if the focus left it.
      if (document.activeElement !== find) panel.focus({ preventScroll: true });
      diagram.reveal(name);
    } else if (last) {
      diagram.focus(last);
      diagram.update(view);
    }
  }

  async function update() {
    const { now, server } = session;
    if (now === readFor) return;
    readFor = now;
    // What keeps these from being read is in the banner. The last diagram stays meanwhile.
    const [workflow, history] = await Promise.all(
      ["workflow", "history"].map((name) => server.get(name).catch(() => null)),
    );
    if (!workflow || now !== readFor) return;
    const states = new Map(workflow.states.map((state) => [state.name, state]));
    Object.assign(view, {
      workflow: { ...workflow, states, version: JSON.stringify(workflow) },
      history,
      resting: now?.state,
    });
    if (!states.has(view.selected)) view.selected = null;
    const options = workflow.states.map(({ name }) => new Option(name, name));
    fill(find, new Option("Find a state…", ""), options);
    element.hidden = false;
    showInspector();
    diagram.update(view);
  }

  return { element, update, onKey: ({ key }) => key === "Escape" && inspect(null) };
}
