"""Where the pending changes lead."""

from typing import NamedTuple

from gtd.core import notes
from gtd.core.rendering import holds
from gtd.core.rest import Rest
from gtd.core.turns import parse_turn
from gtd.core.values import Change
from gtd.workflow.model import Edge, State
from gtd.workflow.patterns import Pattern


class Advance(NamedTuple):
    """An edge matches; `target` is where it leads once shortcuts and caps apply."""

    edge: Edge
    target: str


class Attempt(NamedTuple):
    """An agent was asked and changed nothing."""

    target: str


class Wait(NamedTuple):
    """Nothing changed, and that means nothing here."""

    settled: bool


class Unmatched(NamedTuple):
    """The changes are none that the state expects."""

    edges: tuple[Edge, ...]


Route = Advance | Attempt | Wait | Unmatched


def route(rest: Rest) -> Route:
    """Decide by the resting state's rendered edges, of which the first that matches wins."""
    state, changes = rest.state, rest.changes
    if not changes and notes.answer_gate(rest):
        changes = (Change("M", rest.file or rest.chart.state_dir),)
    if edge := next((edge for edge in rest.edges if Pattern.parse(edge.pattern).matches(changes)), None):
        return Advance(
            edge, edge.target if "helpGate" in state.flags else _redirected(rest, edge.target, shortcuts=True)
        )
    if changes:
        return Unmatched(rest.edges)
    if state.kind == "prompt":
        return Attempt(_redirected(rest, state.name, shortcuts=False))
    return Wait(settled=state.kind == "script")


def retries_left(rest: Rest, state: State) -> int | None:
    """Return how many more times a capped state may be entered."""
    if not (retry := state.retry):
        return None
    process, entries = rest.process, 0
    for turn in reversed(process.run(state.scope) if retry.per == "machine" else process.turns):
        if retry.per == "machine" and turn.target == retry.otherwise != state.name:
            break
        entries += turn.target == state.name and not rest.has_flag(turn.source, "helpGate")
    return max(retry.max - entries, 0)


def is_stalled(rest: Rest) -> bool:
    """Whether the last turn did nothing and a landing would only do the same again."""
    process, state = rest.process, rest.state
    # An attempt at the initial state is a turn, though of no process.
    last = process.turns[-1] if process.turns else parse_turn(process.tip, rest.workflow.actors)
    if not (last and process.tip_is_empty and last.commit.id == process.tip.id) or last is process.entry:
        return False
    if (last.actor, last.source) != (state.actor, state.name) or rest.pending or notes.unheard(rest):
        return False
    way = route(rest)
    return isinstance(way, Advance | Attempt) and way.target == state.name


def _redirected(rest: Rest, target: str, *, shortcuts: bool) -> str:
    """Follow the shortcuts whose conditions hold and the caps that are used up, but never round in a circle."""
    passed = set()
    while target not in passed:
        passed.add(target)
        state = rest.workflow.states[target]
        if taken := next((way for way in state.instead if shortcuts and holds(rest, way.condition)), None):
            target = taken.target
        elif state.retry and not retries_left(rest, state):
            target = state.retry.otherwise
    return target
