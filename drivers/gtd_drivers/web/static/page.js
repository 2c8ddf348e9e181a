// Shows the view that the address and the state of things call for, and keeps it in step with the server.
//
// A view is a function from the session to `{ element, update }`. It is built anew only when its key changes, so that
// the focus, the scroll position and half-typed text outlast every other update.

import { byId, fill, h } from "./dom.js";
import { header } from "./header.js";
import { alarm, button, heading } from "./parts.js";
import { currentRoute } from "./route.js";
import { takeKey } from "./server.js";
import { Session } from "./session.js";
import { fleetView, jobOf, jobView } from "./views/fleet.js";
import { historyView } from "./views/history.js";
import { nowView, whoseTurn } from "./views/now.js";
import { joined } from "./words.js";
import { workflowView } from "./workflow/view.js";

let session = null;
let shown = { key: null };

const still = (...children) => ({ element: h("div.column", children) });

function chooseView(route) {
  const { overview, now, lockedOut, job } = session;
  if (lockedOut) return [["locked"], () => still(heading("stopped", "Locked", "This page needs its key"))];
  if (overview?.jobs && !job) return [["fleet"], fleetView];
  if (overview && route.view === "workflow") return [["workflow"], workflowView];
  if (!now && job && overview) return [["job", jobOf(session)], jobView];
  if (!now) return [["loading"], () => still(h("p.muted", "Reading the repository…"))];
  // With no process to read, as outside a repository, the workflow is all that there is to show.
  if (!now.tip) return [["workflow"], workflowView];
  return route.view === "history" ? [["history"], historyView] : nowView(session);
}

function show() {
  const route = currentRoute();
  const [parts, build] = chooseView(route);
  const key = JSON.stringify([session.job, ...parts]);
  const problem = session.lockedOut ?? session.now?.problem ?? session.overview?.problem;
  document.title = joined(whoseTurn(session), session.job, session.overview?.project, "gtd");
  document.body.classList.toggle("offline", session.connection === "lost");
  fill(byId("top"), header(session, route));
  fill(byId("problem"), problem && alarm(problem));
  const dismiss = button("", "Dismiss", () => session.dismissRefusal());
  fill(byId("refusal"), session.refusal && alarm(session.refusal, dismiss));
  if (key !== shown.key) {
    shown = { key, ...build(session) };
    byId("view").replaceChildren(shown.element);
    scrollTo(0, 0);
  }
  shown.update?.();
}

async function navigate() {
  await takeKey();
  const { job } = currentRoute();
  if (!session || session.job !== job) {
    session?.end();
    session = new Session(job, show);
    shown = { key: null };
  }
  show();
}

addEventListener("hashchange", navigate);
addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("textarea, select, dialog *");
  if (!(isTyping || event.ctrlKey || event.metaKey || event.altKey)) shown.onKey?.(event);
});
navigate();
