// Picking a line or a range of lines: by a click or a drag over their numbers, or with the arrow keys.

/** Call `onPick(first, last)` with the rows that a person picks. */
export function allowPicking(lines, onPick) {
  const { element } = lines;
  const indexAt = (target) => Number(target?.closest(".row")?.dataset.index ?? Number.NaN);
  let [anchor, end] = [null, null];
  const range = () => [Math.min(anchor, end), Math.max(anchor, end)];

  function select(index, extend) {
    [anchor, end] = [extend ? (anchor ?? index) : index, index];
    lines.highlight("picked", ...range());
  }

  function pick() {
    lines.highlight("picked", 0, -1);
    onPick(...range());
  }

  element.classList.add("pickable");
  element.tabIndex = 0;
  element.role = "group";
  element.ariaLabel = "Lines: the arrow keys move, with Shift they select, and Enter comments";
  element.onpointerdown = (event) => {
    if (event.button || !event.target.closest(".numbers")) return;
    event.preventDefault();
    select(indexAt(event.target), event.shiftKey);
    element.setPointerCapture(event.pointerId);
  };
  element.onpointermove = ({ pointerId, x, y }) => {
    const target = element.hasPointerCapture(pointerId) && document.elementFromPoint(x, y);
    if (target && element.contains(target) && indexAt(target) >= 0) select(indexAt(target), true);
  };
  element.onpointerup = ({ pointerId }) => element.hasPointerCapture(pointerId) && pick();
  element.onpointercancel = () => lines.highlight("picked", 0, -1);
  element.onkeydown = (event) => {
    if (!event.target.matches(".row, .diff-lines")) return;
    const [step, index] = [{ ArrowDown: 1, ArrowUp: -1 }[event.key], indexAt(event.target)];
    if (index >= 0 && index !== end) select(index, false);
    if (step) {
      select(index >= 0 ? lines.neighbour(index, step) : lines.neighbour(-1, 1), event.shiftKey);
      lines.row(end)?.focus();
    } else if (event.key === "Enter" && index >= 0) pick();
    else return;
    event.preventDefault();
  };
}
