// The bar at the top: where you are, the views, what has been spent, and whether the page is live.

import { h } from "./dom.js";
import { addressOf } from "./route.js";
import { spent } from "./words.js";

const VIEWS = { "": "Now", history: "History", workflow: "Workflow" };
const CONNECTIONS = { connecting: "Connecting", live: "Live", lost: "Not connected" };

const totalCost = (jobs) => jobs.reduce((sum, { cost }) => (cost === null ? sum : sum + cost), null);

export function header({ overview, now, job, connection }, route) {
  const isFleet = overview?.jobs && !job;
  const tab = ([view, title]) =>
    h("a", { href: addressOf({ job, view }), ariaCurrent: (route.view ?? "") === view ? "page" : null }, title);
  const spend = isFleet ? { cost: totalCost(overview.jobs) } : now?.spend;
  return [
    h(
      "div.place",
      h("b", "gtd"),
      job ? h("a", { href: "#" }, "All jobs") : h("span", overview?.project),
      !isFleet && h("span.branch", job ?? now?.branch),
    ),
    !isFleet && now?.tip && h("nav", { ariaLabel: "Views" }, Object.entries(VIEWS).map(tab)),
    h(
      "div.standing",
      spend && h("span.spend", { title: "Spent so far" }, spent(spend)),
      h(`span.connection.${connection}`, { role: "status" }, CONNECTIONS[connection]),
    ),
  ];
}
