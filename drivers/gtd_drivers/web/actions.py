"""What a person does on the page, passed on to the gate, the loop or the fleet."""

from collections.abc import Mapping
from types import UnionType
from typing import Any, cast, get_args

import gtd
from gtd_drivers.loop.gates.gate import Gate, note, read_gate
from gtd_drivers.web.subjects import Command, Subject

Body = Mapping[str, object]

_AT_GATE = ("answer", "send-back", "remark", "hand-in", "approve", "accept", "reword", "mark-read")
_KEEPS_GATE = ("reword", "mark-read")


async def act(subject: Subject, job: str | None, action: str, body: Body) -> None:
    """Carry out an action. One at a gate is refused unless it names the `tip` and `stamp` of this moment."""
    if action in get_args(Command):
        return await subject.command(job, cast(Command, action))
    if action not in (*_AT_GATE, "note"):
        raise gtd.UsageError(f"there is no action {action!r}")
    follower = await subject.follower(job)
    if action == "note":
        await note(follower.directory, field(body, "text", str), env=follower.env)
        return None
    tip, stamp = field(body, "tip", str), field(body, "stamp", str)
    if not (gate := await read_gate(follower.directory, env=follower.env, job=job)):
        raise gtd.Refusal("stale-gate", "the process has moved on, and waits for nobody")
    gate.require(tip=tip, stamp=stamp)
    await _at_gate(gate, action, body)
    if action not in _KEEPS_GATE:
        await subject.command(job, "go-on")
    return None


def field(body: object, name: str, kind: type | UnionType) -> Any:
    """Return a field of a JSON object, which must be of this kind."""
    if not isinstance(body, Mapping) or not isinstance(body.get(name), kind) or body.get(name) == "":
        raise gtd.UsageError(f"the request has no usable {name!r}")
    return body.get(name)


async def _at_gate(gate: Gate, action: str, body: Body) -> None:
    match action:
        case "answer":
            answers = field(body, "answers", dict)
            await gate.answer({title: field(answers, title, str) for title in answers})
        case "send-back":
            await gate.comment([_comment(each) for each in field(body, "comments", list)])
            await gate.hand_in()
        case "remark":
            await gate.remark(field(body, "text", str))
        case "hand-in":
            await gate.hand_in()
        case "approve":
            await gate.approve()
        case "accept":
            await gate.accept()
        case "reword":
            await gate.reword(field(body, "message", str))
        case "mark-read":
            await gate.mark_read(list(map(str, field(body, "paths", list))), read=field(body, "read", bool))


def _comment(comment: object) -> gtd.Comment:
    kinds = {"text": str, "path": str | None, "line": int | None, "last_line": int | None}
    return gtd.Comment(*(field(comment, name, kind) for name, kind in kinds.items()))
