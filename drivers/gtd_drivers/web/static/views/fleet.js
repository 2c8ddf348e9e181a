// All the jobs of a fleet, with those that wait for you first.

import { fill, h } from "../dom.js";
import { alarm, button, heading } from "../parts.js";
import { addressOf } from "../route.js";
import { counted, joined, spent } from "../words.js";

const GROUPS = ["Waiting for you", "Ready to merge", "Working", "Resting", "Merged"];
const [WAITING, READY, WORKING, RESTING, MERGED] = GROUPS;

export const jobOf = ({ overview, job }) => overview.jobs?.find(({ name }) => name === job);

export const needsYou = (job) => standing(job).group === WAITING;

/** A job's group in the list, and a few words for where it stands. */
export function standing({ status, reason, merge, label }) {
  if (merge === "merged") return { group: MERGED, tone: "", words: "Merged" };
  if (merge === "merging") return { group: READY, tone: "working", words: "Testing and merging" };
  if (merge === "conflicting") return { group: WAITING, tone: "stopped", words: "Conflicts with your branch" };
  if (status === "done") return { group: merge ? READY : RESTING, tone: "done", words: "Signed off" };
  if (reason === "queued") return { group: WORKING, tone: "", words: "Waiting for a free slot" };
  if (status === "running") return { group: WORKING, tone: "working", words: label ?? "Starting" };
  if (status === "blocked" && reason === "gate") return { group: WAITING, tone: "yours", words: label };
  if (status === "blocked" || status === "error")
    return { group: WAITING, tone: "stopped", words: "The run has stopped" };
  return { group: RESTING, tone: "", words: status === "paused" ? "Paused" : "Stopped" };
}

export const mergeButton = (session, { name, merge }) =>
  merge === "unmerged" && button("primary", "Merge", () => session.act("merge", {}, name));

/** A job that has no worktree to show. */
export function jobView(session) {
  const job = jobOf(session);
  const { tone, words } = job ? standing(job) : { tone: "stopped", words: "There is no such job" };
  const { failure, driving } = session.overview;
  const canStart = job && job.status !== "done" && !driving;
  const next = canStart ? button("primary", "Go on", () => session.act("go-on")) : job && mergeButton(session, job);
  return { element: h("div.column", heading(tone, words, session.job), failure && alarm(failure), h("div", next)) };
}

export function fleetView(session) {
  const [top, groups] = [h("div"), h("div.stack")];

  function row(job) {
    const { tone, words } = standing(job);
    const why = tone === "stopped" && job.status !== "done" && job.message?.split("\n")[0];
    return h(
      "li",
      h("div", h("a", { href: addressOf({ job: job.name }) }, job.name), h(`p.turn.${tone}`, words), h("small", why)),
      h("span.muted", joined(job.turns > 0 && counted(job.turns, "agent turn"), spent(job))),
      mergeButton(session, job),
    );
  }

  function update() {
    const { jobs } = session.overview;
    const waiting = jobs.filter(needsYou).length;
    const title = waiting ? `${counted(waiting, "job")} ${waiting === 1 ? "needs" : "need"} you` : "Nothing needs you";
    fill(top, heading(waiting ? "yours" : "", counted(jobs.length, "job"), title));
    const members = GROUPS.map((name) => [name, jobs.filter((job) => standing(job).group === name)]);
    const sections = members
      .filter(([, list]) => list.length > 0)
      .map(([name, list]) => h("section", { ariaLabel: name }, h("h2", name), h("ul.jobs", list.map(row))));
    fill(groups, sections);
  }

  return { element: h("div.column", top, groups), update };
}
