// What you asked for in earlier rounds, with the agent's replies.

import { h, prose } from "../dom.js";
import { button, card, folded } from "../parts.js";

function comment({ text, path, line }, onJump) {
  const place = path && `${path}${line ? `:${line}` : ""}`;
  const link = place && (onJump ? button("link.path", place, () => onJump(path, line)) : h("code", place));
  return h("div.bubble.mine", h("small", "You", link && [" on ", link]), h("p.lines", text));
}

export function conversation(rounds, onJump) {
  const round = ({ comments, replies }) => [
    comments.map((each) => comment(each, onJump)),
    h("div.bubble.theirs", h("small", "The agent"), prose(replies) || h("p.muted", "It wrote no reply.")),
  ];
  const earlier = rounds.slice(0, -1);
  return [
    rounds.length > 0 && card("Your comments, and the reply", round(rounds.at(-1))),
    earlier.length > 0 && folded("Earlier rounds", earlier.map(round)),
  ];
}

/** The comments that are in the files already, as from an editor or a terminal. */
export const writtenComments = ({ comments }, file) =>
  comments.length > 0 &&
  card(
    "Comments that you have written",
    comments.map((each) => comment(each)),
    h("small", "They go back with the work. To change one, edit ", h("code", file), "."),
  );
