// Numbers, money and times, as the page spells them.

const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });
const DOLLARS = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });
const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const DATE_AND_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const number = (count) => count.toLocaleString("en");

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const joined = (...parts) => parts.filter(Boolean).join(" · ");

export const sentence = (text) => text.replace(/^\p{Ll}(?=\p{Ll}* )/u, (first) => first.toUpperCase());

export const tokenCounts = (tokens) =>
  tokens && `${COMPACT.format(tokens.input)} tokens in, ${COMPACT.format(tokens.output)} out`;

/** Dollars where they are known, and otherwise tokens: an unknown cost is not zero. */
export function spent({ cost, tokens, estimated }) {
  if (cost === null || cost === undefined) return tokenCounts(tokens);
  if (cost > 0 && cost < 0.005) return "under $0.01";
  return estimated ? `about ${DOLLARS.format(cost)}` : DOLLARS.format(cost);
}

export const testCounts = ({ passed, failed, skipped }) =>
  [`${number(passed)} passed`, failed && `${number(failed)} failed`, skipped && `${number(skipped)} skipped`]
    .filter(Boolean)
    .join(", ");

export function clock(seconds) {
  const date = new Date(seconds * 1000);
  // Git takes dates that JavaScript does not.
  if (Number.isNaN(date.getTime())) return "";
  return (date.toDateString() === new Date().toDateString() ? TIME : DATE_AND_TIME).format(date);
}
