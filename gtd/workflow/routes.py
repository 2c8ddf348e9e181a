"""The turns that a workflow can really take once its caps are counted in, and the loops that they form."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from gtd.workflow import graph
from gtd.workflow.model import State, Workflow
from gtd.workflow.patterns import ANY, CLEAN, Pattern, lies_in

Exits = Mapping[str, Sequence[tuple[Pattern, str]]]


class PossibleTurn(NamedTuple):
    """One possible turn. It ends at `target` after the full caps of the states `past` have sent it on."""

    source: str
    target: str
    pattern: Pattern | None = None
    past: tuple[str, ...] = ()


def routes(workflow: Workflow, exits: Exits) -> list[PossibleTurn]:
    """Return every turn along the given edges, less those that need a cap which can never fill."""
    found: list[PossibleTurn] = []
    shortcuts = {name: [shortcut.target for shortcut in state.instead] for name, state in workflow.states.items()}
    for name, state in workflow.states.items():
        aims: list[tuple[Pattern | None, str]] = list(exits[name])
        if state.kind == "commit":
            aims.append((None, workflow.initial))
        elif state.kind == "prompt" and next((to for on, to in exits[name] if on.status == CLEAN), name) == name:
            # An empty attempt. With no cap to count it, it is a stall, which waits for a person.
            aims = [(on, to) for on, to in exits[name] if on.status != CLEAN]
            aims += [(None, name)] if state.retry else []
        for pattern, target in aims:
            for reached in graph.reachable(shortcuts, [target]):
                found += _redirections(workflow, PossibleTurn(name, reached, pattern))
    fillable = _fillable(workflow, found)
    return [route for route in found if fillable.issuperset(route.past)]


def stranded(workflow: Workflow, possible: Sequence[PossibleTurn]) -> set[str]:
    """Return the states from which no run of turns ends the process."""
    backward = graph.successors((route.target, route.source) for route in possible)
    return workflow.states.keys() - graph.reachable(backward, [workflow.initial])


def endless_loops(workflow: Workflow, possible: Sequence[PossibleTurn], queues: Mapping[str, str]) -> list[set[str]]:
    """Return each set of states that a process can circle for ever with nobody asked."""
    unattended = [route for route in possible if workflow.states[route.source].kind != "message"]
    endless, pending = [], _loops(unattended)
    while pending:
        loop = pending.pop()
        members = {route.source for route in loop}
        drained = {name for name in members if name in queues and not _refilled(queues[name], loop, queues)}
        capped = {name for name in members if _capped(workflow, workflow.states[name], members)}
        # A turn that can be taken only so often is no part of an endless run, but the rest may still hold one.
        rest = [r for r in loop if r.target not in drained and (r.target not in capped or r.target in r.past)]
        if len(rest) < len(loop):
            pending += _loops(rest)
        else:
            endless.append(members)
    return endless


def _redirections(workflow: Workflow, route: PossibleTurn) -> Iterator[PossibleTurn]:
    # Caps that send a turn round in a circle stop nothing: it enters the first state that it comes back to.
    while (retry := workflow.states[route.target].retry) and route.target not in route.past:
        if retry.max > 0:
            yield route
        route = route._replace(target=retry.otherwise, past=(*route.past, route.target))
    yield route


def _resets(workflow: Workflow, capped: State, entered: str) -> bool:
    """Say whether a turn into `entered` starts the count of a capped state again."""
    if entered == workflow.initial or workflow.states[entered].kind == "commit":
        return True
    if capped.retry is None or capped.retry.per == "process":
        return False
    return entered == capped.retry.otherwise or not (capped.scope == "" or entered.startswith(f"{capped.scope}."))


def _capped(workflow: Workflow, state: State, members: set[str]) -> bool:
    return state.retry is not None and not any(_resets(workflow, state, member) for member in members)


def _fillable(workflow: Workflow, found: Sequence[PossibleTurn]) -> set[str]:
    """Return the capped states that a turn can aim at again before their count starts anew."""
    backward = graph.successors((route.target, route.source) for route in found)
    aiming = graph.successors((name, route.source) for route in found for name in route.past)
    fillable = set()
    for name, state in workflow.states.items():
        if state.retry is None:
            continue
        frontier, seen = list(aiming.get(name, ())), set()
        while frontier and name not in seen:
            if (source := frontier.pop()) not in seen and not _resets(workflow, state, source):
                seen.add(source)
                frontier += backward.get(source, ())
        if name in seen or state.retry.max == 0:
            fillable.add(name)
    return fillable


def _refilled(queue: str, loop: Sequence[PossibleTurn], queues: Mapping[str, str]) -> bool:
    """Say whether the loop takes an edge that is there for adding to the queue."""
    return any(
        lies_in([queue], route.pattern.glob)
        and (route.pattern.status == "A" or (route.pattern.status == ANY and queues.get(route.source) != queue))
        for route in loop
        if route.pattern
    )


def _loops(possible: Sequence[PossibleTurn]) -> list[list[PossibleTurn]]:
    component = graph.components([(route.source, route.target) for route in possible])
    loops = defaultdict(list)
    for route in possible:
        if component[route.source] == component[route.target]:
            loops[component[route.source]].append(route)
    return list(loops.values())
