"""The faults of a workflow that loads, and would show only once a process runs into them."""

import posixpath
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from gtd.errors import ConfigError
from gtd.workflow import names, routes
from gtd.workflow.findings import quoted
from gtd.workflow.model import IT_KEYS, State, Workflow
from gtd.workflow.patterns import Pattern
from gtd.workflow.shadows import shadowed
from gtd.workflow.templates import condition, render
from gtd.workflow.variables import state_dir

VARS_ONLY = ("vars",)


class Problem(NamedTuple):
    """A fault and the states that have it: an `endless-loop`, `shadowed-edge`, `no-way-back` or `template`."""

    kind: str
    states: tuple[str, ...]
    message: str


def check(workflow: Workflow, variables: Mapping[str, str]) -> list[Problem]:
    """Return every problem that the workflow has with these vars."""
    problems = list(_template_problems(workflow, variables))
    exits: dict[str, list[tuple[Pattern, str]]] = {}
    queues = {}
    for name, state in workflow.states.items():
        exits[name] = []
        problems += _sort_edges(workflow, state, variables, exits[name])
        if state.drains:
            with suppress(ConfigError):  # Reported among the templates.
                queues[name] = posixpath.normpath(_render(workflow, state.drains, variables))
    possible = routes.routes(workflow, exits)
    loops = [_in_order(workflow, members) for members in routes.endless_loops(workflow, possible, queues)]
    problems += (_endless(workflow, members) for members in sorted(loops))
    if lost := _in_order(workflow, routes.stranded(workflow, possible)):
        message = f'there is no way back to "{workflow.initial}" from {_listed(lost)}: add an edge that leads on'
        problems.append(Problem("no-way-back", lost, message))
    return problems


def _sort_edges(
    workflow: Workflow, state: State, variables: Mapping[str, str], live: list[tuple[Pattern, str]]
) -> Iterator[Problem]:
    """Put the edges that can be taken in `live`, and yield a problem for each of the others."""
    earlier: list[Pattern] = []
    for edge in state.edges:
        rendered = None
        try:
            rendered = _render(workflow, edge.pattern, variables)
            pattern = Pattern.parse(rendered)
        except ConfigError as error:
            if not names.faults(edge.pattern, VARS_ONLY, variables, workflow.partials):
                yield Problem("template", (state.name,), f'state "{state.name}": {error.message}')
            # Counted as open, so that one mistake does not also strand the state.
            live.append((Pattern.parse("* **"), edge.target))
            continue
        if shadowed(pattern, earlier):
            edge_name = f'the edge {quoted(rendered)} to "{edge.target}"'
            message = f'state "{state.name}": {edge_name} is never taken, as an earlier one always matches first'
            yield Problem("shadowed-edge", (state.name,), message)
        else:
            earlier.append(pattern)
            live.append((pattern, edge.target))


def _endless(workflow: Workflow, members: tuple[str, ...]) -> Problem:
    message = f"the loop through {_listed(members)} can run forever with no person in it"
    if capped := tuple(name for name in members if workflow.states[name].retry):
        message += (
            f"; the cap on {_listed(capped)} does not end it, as the loop resets the count or passes its otherwise"
        )
    message += ': give a state a "retry" whose "otherwise" leaves the loop, or say which queue it "drains"'
    return Problem("endless-loop", members, message)


def _template_problems(workflow: Workflow, variables: Mapping[str, str]) -> Iterator[Problem]:
    known: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for states, where, source, keys in _templates(workflow):
        if source and "<%" in source:
            if (source, keys) not in known:
                known[source, keys] = names.faults(source, keys, variables, workflow.partials)
            yield from (Problem("template", states, f"{where}: {fault}") for fault in known[source, keys])
    try:
        if not known.get((workflow.state_dir, VARS_ONLY)):
            state_dir(workflow, variables)
    except ConfigError as error:
        yield Problem("template", (), error.message)


def _templates(workflow: Workflow) -> Iterator[tuple[tuple[str, ...], str, str | None, tuple[str, ...]]]:
    """Yield each template with the states that use it, its place in words, and the keys that its `it` has."""
    yield (), "stateDir", workflow.state_dir, VARS_ONLY
    for key, sources in (("steering", workflow.steering), ("tests", workflow.tests)):
        yield from (((), f'"{key}": "{name}"', source, VARS_ONLY) for name, source in sources.items())
    for name, state in workflow.states.items():
        yield (name,), f'state "{name}": "{state.kind}"', state.content, IT_KEYS
        yield (name,), f'state "{name}": "run"', state.command, IT_KEYS
        for key, expression in (
            *state.guard_conditions.items(),
            *(("instead", way.condition) for way in state.instead),
        ):
            yield (name,), f'state "{name}": "{key}"', condition(expression), IT_KEYS
        settings = {"model": state.model, "file": state.file, "reviewBase": state.review_base, "drains": state.drains}
        for key, source in (*settings.items(), *(("on", edge.pattern) for edge in state.edges)):
            yield (name,), f'state "{name}": "{key}"', source, VARS_ONLY
    for name, mode in workflow.modes.items():
        users = tuple(state.name for state in workflow.states.values() if state.mode == name)
        for key, source in (("format", mode.format), ("validate", mode.validate)):
            yield users, f'mode {quoted(name)}: "{key}"', source, IT_KEYS


def _render(workflow: Workflow, source: str, variables: Mapping[str, str]) -> str:
    return render(source, {"vars": variables}, where=quoted(source), partials=workflow.partials)


def _in_order(workflow: Workflow, members: set[str]) -> tuple[str, ...]:
    return tuple(name for name in workflow.states if name in members)


def _listed(states: tuple[str, ...]) -> str:
    return ", ".join(f'"{name}"' for name in states)
