"""Results as the JSON documents of the protocol."""

from collections.abc import Sequence
from decimal import Decimal

from gtd.core import records
from gtd.core.results import (
    Abandonment,
    Beat,
    Entry,
    Forgetting,
    Landing,
    Log,
    LoggedTurn,
    Position,
    Restoration,
    Scripts,
    Status,
    TurnDetails,
    Undoing,
    Validation,
)
from gtd.core.undone import Undo
from gtd.core.values import Commit, Tokens, Usage

Document = dict[str, object]


def present(**values: object) -> Document:
    """Leave out what is absent."""
    return {key: value for key, value in values.items() if value is not None}


def number(cost: Decimal | None) -> int | float | None:
    """Return the JSON number that has a cost's digits."""
    if cost is None:
        return None
    return int(cost) if cost == int(cost) else float(cost)


def beat(result: Beat) -> Document:
    where = result.position
    return present(
        kind=result.kind,
        content=result.content,
        session=result.session and result.session._asdict(),
        model=where.model,
        validate=result.validate,
        log=result.log,
        state=where.state,
        actor=where.actor,
        label=where.label,
        memory=where.memory,
        file=where.file,
        mode=where.mode,
        edges=_edges(where),
    )


def status(result: Status) -> Document:
    where, edge = result.position, result.next
    changes = zip(where.changes, result.patterns, strict=True)
    return {
        "state": where.state,
        "actor": where.actor,
        "changes": [{**change._asdict(), "pattern": pattern} for change, pattern in changes],
        "next": edge and present(action=edge.action, pattern=edge.pattern, target=edge.target),
    } | present(
        model=where.model,
        memory=where.memory,
        label=where.label,
        file=where.file,
        mode=where.mode,
        cost=number(where.cost),
        costByModel=[present(model=model, cost=number(cost)) for cost, _, model in where.usage if cost is not None]
        or None,
        edges=_edges(where),
        turns=len(where.turns) or None,
        retriesLeft=result.retries_left,
        redirect=result.redirect,
        refusal=result.refusal and str(result.refusal),
        evidence=result.evidence and records.document(result.evidence),
    )


def landing(result: Landing) -> Document:
    cost, tokens, model = result.usage
    return {
        "state": result.position.state,
        "subject": result.subject,
        **present(cost=number(cost), tokens=_tokens(tokens), model=model),
        "script": result.scripts.combined,
        **_scripts(result.scripts),
        "settled": result.settled,
    }


def entry(result: Entry) -> Document:
    return {"state": result.state, "subject": result.subject, **_scripts(result.scripts)}


def abandonment(result: Abandonment) -> Document:
    ended = present(**{"from": result.source}, head=result.head)
    return {"state": result.state, "abandoned": result.source is not None, **ended, **_scripts(result.scripts)}


def restoration(result: Restoration) -> Document:
    moved = {"restored": True, "to": result.target, "from": result.source}
    return {"state": result.state, **moved, **_scripts(result.scripts)}


def undoing(result: Undoing) -> Document:
    dropped = [turn.commit.id for turn in result.dropped]
    return {"state": result.state, "from": result.source, "dropped": dropped, **_scripts(result.scripts)}


def forgetting(result: Forgetting) -> Document:
    return {"forgotten": list(result.tips), **_scripts(result.scripts)}


def validation(result: Validation) -> Document:
    return present(**result._asdict())


def log(result: Log) -> Document:
    return present(
        underWay=result.under_way,
        turns=[_turn(logged) for logged in result.turns],
        cost=number(result.cost),
        costByModel=_usages(result.usage),
        undos=[_undo(undo) for undo in result.undos] or None,
        unlanded=result.unlanded and _usages([result.unlanded])[0],
        ending=result.ending,
        squash=result.squash
        and _turn(result.squash) | {"subject": result.squash.turn.commit.message.partition("\n")[0]},
        notes=[note.text for note in result.notes] or None,
    )


def turn(result: TurnDetails) -> Document:
    diffstat = [stat._asdict() for stat in result.diffstat]
    return _turn(LoggedTurn(result.turn, result.changes)) | {"diffstat": diffstat, "transcript": result.transcript}


def _turn(logged: LoggedTurn) -> Document:
    turn, run = logged.turn, logged.turn.run
    return {
        "commit": turn.commit.id,
        "actor": turn.actor,
        "from": turn.source,
        "to": turn.target,
        "time": _time(turn.commit),
        "files": [change._asdict() for change in logged.changes],
        **_usages([turn.usage])[0],
    } | present(
        run=run and present(green=run.green, counts=run.counts and run.counts._asdict()),
        notes=[note.text for note in turn.notes] or None,
    )


def _undo(undo: Undo) -> Document:
    place = {"commit": undo.commit.id, "time": _time(undo.commit), "after": undo.after, "dropped": undo.dropped}
    return place | {"agentTurns": undo.agent_turns, "costByModel": _usages(undo.usage)}


def _time(commit: Commit) -> str:
    from datetime import UTC, datetime

    return datetime.fromtimestamp(commit.time, UTC).isoformat()


def _usages(usages: Sequence[Usage]) -> list[Document]:
    return [present(model=model, cost=number(cost), tokens=_tokens(tokens)) for cost, tokens, model in usages]


def _tokens(tokens: Tokens | None) -> Document | None:
    return None if tokens is None else tokens._asdict()


def _edges(where: Position) -> list[Document] | None:
    return [present(**edge._asdict()) for edge in where.edges] or None


def _scripts(scripts: Scripts) -> Document:
    return {"required": scripts.required, "optional": scripts.optional}
