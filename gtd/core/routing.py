"""Where the pending changes lead."""

from collections.abc import Sequence
from typing import NamedTuple

from gtd.core.history import Process
from gtd.core.turns import parse_turn
from gtd.core.values import Change
from gtd.workflow.model import Edge, State, Workflow
from gtd.workflow.patterns import Pattern


class Advance(NamedTuple):
    """An edge matches; `target` is where it leads once caps apply."""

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


def route(workflow: Workflow, process: Process, edges: tuple[Edge, ...], changes: Sequence[Change]) -> Route:
    """Decide by the resting state's rendered edges, of which the first that matches wins."""
    state = workflow.states[process.state]
    if edge := next((edge for edge in edges if Pattern.parse(edge.pattern).matches(changes)), None):
        return Advance(edge, _capped(workflow, process, edge.target))
    if changes:
        return Unmatched(edges)
    if state.kind == "prompt":
        return Attempt(_capped(workflow, process, state.name))
    return Wait(settled=state.kind == "script")


def retries_left(state: State, process: Process) -> int | None:
    """Return how many more times a capped state may be entered."""
    if not (retry := state.retry):
        return None
    entries = 0
    for turn in reversed(process.run(state.scope) if retry.per == "machine" else process.turns):
        if retry.per == "machine" and turn.target == retry.otherwise != state.name:
            break
        entries += turn.target == state.name
    return max(retry.max - entries, 0)


def is_stalled(workflow: Workflow, process: Process, way: Route, changes: Sequence[Change]) -> bool:
    """Whether the last turn did nothing and a landing would only do the same again."""
    if changes or not isinstance(way, Advance | Attempt):
        return False
    # An attempt at the initial state is a turn, though of no process.
    last = process.turns[-1] if process.turns else parse_turn(process.tip, workflow.actors)
    state = workflow.states[process.state]
    return (
        last is not None
        and last.commit.id == process.tip.id
        and last is not process.entry
        and (last.actor, last.source, way.target) == (state.actor, state.name, state.name)
        and process.tip_is_empty
    )


def _capped(workflow: Workflow, process: Process, target: str) -> str:
    passed = set()
    while (retry := workflow.states[target].retry) and target not in passed:
        if retries_left(workflow.states[target], process):
            break
        passed.add(target)
        target = retry.otherwise
    return target
