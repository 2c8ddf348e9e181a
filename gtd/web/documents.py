"""Results as the JSON that the page reads. It is private to the page, and holds no var that is not on show."""

from decimal import Decimal

from gtd.core.chart import render_setting
from gtd.core.results import Chart, Log, LoggedTurn, Status
from gtd.core.usage import format_cost
from gtd.core.values import Usage
from gtd.errors import ConfigError, GtdError
from gtd.web.figure import gloss
from gtd.workflow.model import Edge, State

MAX_PENDING_FILES = 50
MAX_FILES_OF_TURN = 20

Document = dict[str, object]


def workflow(chart: Chart) -> Document:
    return {
        "initial": chart.workflow.initial,
        "machines": [group.name for group in chart.workflow.groups],
        "states": [_state(chart, state) for state in chart.workflow.states.values()],
    }


def status(result: Status) -> Document:
    where = result.position
    pending = zip(where.changes[:MAX_PENDING_FILES], result.patterns, strict=False)
    return {
        "state": where.state,
        "underWay": bool(where.turns),
        "since": where.turns[-1].commit.time if where.turns else None,
        "branch": where.branch and where.branch.removeprefix("refs/heads/"),
        "interrupted": where.interrupted,
        "files": [{**change._asdict(), "unmatched": pattern is None} for change, pattern in pending],
        "fileCount": len(where.changes),
        "edge": result.next and _edge(result.next),
        "target": result.target,
        "redirected": result.redirect is not None,
        "retriesLeft": result.retries_left,
        "refusal": result.refusal and problem(result.refusal),
    }


def history(log: Log) -> Document:
    return {
        "underWay": log.under_way,
        "turns": [_turn(logged) for logged in log.turns],
        "cost": _cost(log.cost),
        "models": [_usage(usage) for usage in log.usage],
    }


def problem(error: GtdError) -> Document:
    return {"message": error.message, "hint": error.hint}


def _state(chart: Chart, state: State) -> Document:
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
        "edges": [_edge(edge) for edge in chart.edges[state.name]],
    }


def _edge(edge: Edge) -> Document:
    return {**edge._asdict(), "gloss": gloss(edge.pattern)}


def _rendered(template: str, chart: Chart, state: State) -> str:
    try:
        return render_setting(template, chart.vars, state.name, chart.workflow.partials)
    except ConfigError:
        # The engine reports it when the process gets there. Until then it is no reason to withhold the page.
        return template


def _turn(logged: LoggedTurn) -> Document:
    turn = logged.turn
    return {
        "commit": turn.commit.id,
        "time": turn.commit.time,
        "actor": turn.actor,
        "source": turn.source,
        "target": turn.target,
        "files": [change._asdict() for change in logged.changes[:MAX_FILES_OF_TURN]],
        "fileCount": len(logged.changes),
        **_usage(turn.usage),
    }


def _usage(usage: Usage) -> Document:
    return {"model": usage.model, "cost": _cost(usage.cost), "tokens": usage.tokens and usage.tokens._asdict()}


def _cost(cost: Decimal | None) -> str | None:
    return None if cost is None else format_cost(cost)
