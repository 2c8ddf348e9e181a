"""The queue that a workflow declares: which packages are on it, and which one is being built."""

import os
import posixpath
from collections.abc import Iterator

from gtd.core.rest import Rest
from gtd.core.values import Package
from gtd.workflow.model import State
from gtd.workflow.patterns import lies_in


def queue(rest: Rest) -> list[str]:
    """Return the packages as a landing would leave them, in building order."""
    if not (folder := rest.chart.roles.get("queue")):
        return []
    added = {path for status, path in rest.pending if status == "A" and lies_in([folder], path)}
    return _in_order({path for path in _files(rest, rest.head.tip, folder) if not rest.deletes(path)} | added)


def current(rest: Rest) -> Package | None:
    """Return the package that was first in the queue when the process entered the machine that drains it."""
    if not (folder := rest.chart.roles.get("queue")) or not (closing := _closing_state(rest)):
        return None
    stay = rest.process.run(closing.scope)
    if not stay or not (waiting := _in_order(set(_files(rest, stay[0].commit.id, folder)))):
        return None
    closed = sum(turn.source == closing.name for turn in rest.process.run(closing.scope.rpartition(".")[0]))
    return Package(closed + 1, closed + len(waiting), waiting[0])


def _closing_state(rest: Rest) -> State | None:
    draining = (state for state in rest.workflow.states.values() if state.drains and state.scope)
    return next((state for state in draining if rest.process.state.startswith(f"{state.scope}.")), None)


def _files(rest: Rest, commit: str, folder: str) -> Iterator[str]:
    for name, entry in rest.reader.entries(commit, folder).items():
        yield from _files(rest, commit, f"{folder}/{name}") if entry.is_directory else [f"{folder}/{name}"]


def _in_order(paths: set[str]) -> list[str]:
    return sorted((path for path in paths if not posixpath.basename(path).startswith(".")), key=os.fsencode)
