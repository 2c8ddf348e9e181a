// Every turn of the process, each with its transcript and diff, and how the process ended.

import { FileDiff } from "../diff/file.js";
import { fill, h } from "../dom.js";
import { alarm, card, facts, heading } from "../parts.js";
import { clock, counted, joined, spent, testCounts, tokenCounts } from "../words.js";
import { Transcript } from "./transcript.js";

const ENDINGS = {
  squashed: "It was made one commit.",
  abandoned: "It was abandoned.",
  rewound: "It changed nothing, so it left no commit.",
  undone: "It was undone.",
};

export function historyView(session) {
  const [top, list, end] = [h("div"), h("ol.turns"), h("div.stack")];
  let rows = new Map();
  let tip = null;

  function show(history) {
    const { turns, spend, models, underWay } = history;
    const title = underWay ? "This process" : turns.length ? "The last process" : "No turns yet";
    const summary = turns.length > 0 && joined(counted(turns.length, "turn"), spend && spent(spend));
    fill(top, heading("", "History", title, h("p.muted", summary)));
    const earlier = rows;
    rows = new Map(turns.map((turn) => [turn.commit, earlier.get(turn.commit) ?? row(session, turn)]));
    // Rows that stay are not moved, which would take the focus from them.
    for (const [commit, element] of earlier) if (!rows.has(commit)) element.remove();
    for (const [commit, element] of rows) if (!earlier.has(commit)) list.append(element);
    const byModel = models.map((usage) => [
      usage.model,
      joined(usage.cost !== null && spent(usage), tokenCounts(usage.tokens)),
    ]);
    fill(
      end,
      history.ending && card("How it ended", ending(history)),
      models.length > 0 && card("Spent", facts(Object.fromEntries(byModel))),
    );
  }

  function update() {
    if (tip === session.now.tip) return;
    tip = session.now.tip;
    session.server.get("history").then(show, (refusal) => fill(top, alarm(refusal)));
  }

  return { element: h("div.column.wide", top, list, end), update };
}

export function ending({ ending, squash }) {
  if (!squash) return h("p", ENDINGS[ending]);
  return [
    h("p.muted", "Committed as ", h("code", squash.commit.slice(0, 7))),
    h("pre.commit-message", squash.message.trim()),
  ];
}

function row(session, turn) {
  const { run } = turn;
  const verdict = run && joined(run.green ? "Tests pass" : "Tests fail", run.counts && testCounts(run.counts));
  const summary = h(
    `summary.${turn.kind}.${turn.kind === "script" && !run ? "routine" : ""}`,
    h("span.title", turn.label, " ", run && h(`span.tag.${run.green ? "good" : "bad"}`, verdict)),
    h(
      "span.muted",
      joined(turn.model, turn.fileCount > 0 && counted(turn.fileCount, "file"), spent(turn), clock(turn.time)),
    ),
  );
  const body = h("div.stack");
  const details = h("details", summary, body);
  details.addEventListener("toggle", () => open(session, turn, body).catch((refusal) => fill(body, alarm(refusal))), {
    once: true,
  });
  return h("li", details);
}

async function open({ server, now }, { commit, parent, kind, notes }, body) {
  const [{ transcript, output }, files] = await Promise.all([
    server.get("turn", { commit }),
    server.get("files", { base: parent, tip: commit }),
  ]);
  fill(
    body,
    notes.map((text) => card("Your note", h("p.lines", text))),
    output && card("What the tests printed", h("pre", { tabIndex: 0 }, output.text)),
    !output &&
      transcript.length > 0 &&
      card(kind === "prompt" ? "The agent" : "What it printed", new Transcript(now.root).show(transcript).element),
    files.filter(({ path }) => path !== output?.path).map((file) => new FileDiff(server, file).element),
    files.length === 0 && h("p.muted", "This turn changed no file."),
  );
}
