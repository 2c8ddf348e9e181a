// The small pieces that more than one panel shows.

import { counted, h } from "./dom.js";

const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });
const AMOUNT = new Intl.NumberFormat("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const SMALL_AMOUNT = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });
const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const DATE_AND_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const labelOf = (workflow, name) => workflow.states.get(name)?.label || name;

/** A state's name or label, which opens the inspector. */
export function link(workflow, name, text = labelOf(workflow, name)) {
  if (!workflow.states.has(name)) return name;
  const button = h(`button.link.${workflow.states.get(name).kind}`, text);
  button.dataset.inspect = button.title = name;
  return button;
}

/** A list of terms, without those that have no value. */
export function facts(values) {
  const known = Object.entries(values).filter(([, value]) => value || value === 0);
  return h("dl", known.map(([term, value]) => [h("dt", term), h("dd", value)]));
}

export function fileList({ files, fileCount }) {
  const rows = files.map(({ status, path, unmatched }) =>
    h("li", h(`b.${status}`, status), h("code", path, unmatched && h("span.muted", " (fits no pattern)"))),
  );
  return h("ul.files", rows, fileCount > files.length && h("li.muted", `of ${counted(fileCount, "file")}`));
}

export const condition = ({ pattern, gloss }) => (gloss ? [`${gloss} (`, h("code", pattern), ")"] : h("code", pattern));

/** An edge, action first; `end` says where it leads or comes from. */
export function way(edge, ...end) {
  const lead = h("div", edge.action && h("b", edge.action, " "), h("span.muted", condition(edge)));
  return h("li", lead, edge.describe && h("p.prose", edge.describe), h("div", end));
}

export function alarm({ message, hint }) {
  return h("div.alarm", h("p.prose", message), hint && h("p.prose", hint));
}

/** A cost, rounded; its exact digits are in the tooltip. */
export function amount(cost) {
  if (cost === null) return null;
  const element = h("span.amount", (cost > 0 && cost < 0.01 ? SMALL_AMOUNT : AMOUNT).format(cost));
  element.title = cost;
  return element;
}

export const tokenCounts = (tokens) =>
  tokens && `${COMPACT.format(tokens.input)} tokens in, ${COMPACT.format(tokens.output)} out`;

export function clock(seconds) {
  const date = new Date(seconds * 1000);
  // Git takes dates that JavaScript does not.
  if (Number.isNaN(date.getTime())) return "";
  return (date.toDateString() === new Date().toDateString() ? TIME : DATE_AND_TIME).format(date);
}
