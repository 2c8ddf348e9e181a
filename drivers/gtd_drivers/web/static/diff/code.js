// One line of code: its colours, the words that changed, and the characters that would otherwise not show.

import { h } from "../dom.js";

// These can reorder or hide what a reviewer reads.
const UNSEEN = /([^\P{Cc}\t]|[\p{Bidi_Control}\u200b\u2028\u2029\u2060\ufeff])/u;
const WORD = /[\p{L}\p{N}_\p{Cs}]/u;
const MIN_SHARE_IN_COMMON = 0.4;

/** The stretch of `line` that differs from `other`, in whole words; null if most of it does. */
export function changedStretch(line, other) {
  const shorter = Math.min(line.length, other.length);
  const isWord = (character) => character !== undefined && WORD.test(character);
  let [start, tail] = [0, 0];
  while (start < shorter && line[start] === other[start]) start++;
  while (tail < shorter - start && line.at(-tail - 1) === other.at(-tail - 1)) tail++;
  if (isWord(line[start]) || isWord(other[start])) while (isWord(line[start - 1])) start--;
  if (isWord(line.at(-tail - 1)) || isWord(other.at(-tail - 1))) while (tail && isWord(line.at(-tail))) tail--;
  const indent = Math.min(start, line.length - line.trimStart().length);
  const longer = Math.max(line.length, other.length);
  return start + tail - indent >= MIN_SHARE_IN_COMMON * (longer - indent) ? [start, line.length - tail] : null;
}

/** `runs` are pairs of a colour and a length. */
export function code(line, runs, stretch) {
  const [from, to] = stretch ?? [line.length, line.length];
  const part = (start, end) => painted(line, runs ?? [], start, end);
  return [part(0, from), from < to && h("mark", part(from, to)), part(to, line.length)];
}

function painted(line, runs, start, end) {
  let offset = 0;
  return [...runs, ["", line.length]].map(([colour, length]) => {
    const text = line.slice(Math.max(offset, start), Math.min(offset + length, end));
    offset += length;
    return text && colour ? h(`span.${colour}`, visible(text)) : visible(text);
  });
}

/** Text with each character that has no shape spelled out. */
export function visible(text) {
  if (!UNSEEN.test(text)) return text;
  return text.split(UNSEEN).map((part, index) => {
    if (index % 2 === 0) return part;
    if (part === "\r") return h("span.unseen.return", "CR");
    return h("span.unseen", `U+${part.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`);
  });
}
