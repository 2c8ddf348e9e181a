"""The workflow that a directory has, and what there is to tell of each state beside its box."""

from collections.abc import Mapping
from pathlib import Path

from gtd import engine
from gtd.core.chart import render_setting
from gtd.core.results import Chart
from gtd.diagram.figure import gloss
from gtd.errors import ConfigError
from gtd.git.repository import find_directories
from gtd.workflow.model import State


def read_chart(directory: Path, env: Mapping[str, str]) -> Chart:
    """Return the workflow of a directory, in a repository or not, with the vars of the process if there is one."""
    in_repository = find_directories(directory, env) is not None
    return engine.chart(directory, env, engine.Engine(directory, env, one_shot=True) if in_repository else None)


def details(chart: Chart) -> dict[str, object]:
    """Describe every state in values that JSON can hold. A var shows only where a pattern, file or model uses it."""
    return {
        "initial": chart.workflow.initial,
        "machines": [group.name for group in chart.workflow.groups],
        "states": [_state(chart, state) for state in chart.workflow.states.values()],
    }


def _state(chart: Chart, state: State) -> dict[str, object]:
    mode = chart.workflow.modes.get(state.mode or "")
    return {
        "name": state.name,
        "kind": state.kind,
        "actor": state.actor,
        "label": state.label,
        "content": state.content,
        "model": state.model and _rendered(state.model, chart, state),
        "file": chart.files.get(state.name),
        "mode": state.mode,
        "format": mode and mode.format,
        "validate": mode and mode.validate,
        "flags": sorted(state.flags),
        "reviewBase": state.review_base,
        "retry": state.retry and state.retry._asdict(),
        "instead": [shortcut._asdict() for shortcut in state.instead],
        "edges": [{**edge._asdict(), "gloss": gloss(edge.pattern)} for edge in chart.edges[state.name]],
    }


def _rendered(template: str, chart: Chart, state: State) -> str:
    try:
        return render_setting(template, chart.vars, state.name, chart.workflow.partials)
    except ConfigError:
        # The engine reports it when the process gets there. Until then it is no reason to withhold the diagram.
        return template
