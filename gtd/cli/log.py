"""`gtd log` as text for people."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

from gtd.core.results import FileStat, Log, TurnDetails
from gtd.core.turns import squashed_tip
from gtd.core.undone import Undo
from gtd.core.usage import format_cost, total_cost
from gtd.core.values import Commit, Run, Turn, Usage
from gtd.core.wording import rows
from gtd.text import counted, escaped_lines, printable

_INDENT = " " * 7


def process(log: Log) -> str:
    if not log.turns:
        return "No process is under way, and none was ended here. `gtd log --all` lists what is retained."
    status = "Under way" if log.under_way else "Last retained process"
    lines = [f"{status}: {counted(len(log.turns), 'turn')} ({counted(log.agent_turns, 'agent turn')})", ""]
    lines += _rows(log, with_files=True)
    if log.usage:
        lines += ["", "Total:" if log.cost is None else f"Total: {_dollars(log.cost)}"]
        lines += (f"  {printable(usage.model or '')}: {_spent(usage._replace(model=None))}" for usage in log.usage)
    if log.unlanded:
        lines += ["", f"Spent since, on a turn that has not landed: {_spent(log.unlanded)}"]
    return "\n".join(lines)


def processes(logs: Sequence[Log]) -> str:
    blocks = []
    for log in logs:
        status = "Under way" if log.under_way else (log.ending or "ended").capitalize()
        cost = "" if log.cost is None else f", {_dollars(log.cost)}"
        blocks.append("\n".join([f"{status}: {counted(len(log.turns), 'turn')}{cost}", *_rows(log, with_files=False)]))
    if not blocks:
        return "No process is under way, and none is retained."
    return "\n\n".join([*blocks, "`gtd log COMMIT` shows a turn. `gtd forget COMMIT | bash` drops its process."])


def turn(details: TurnDetails) -> str:
    lines = [_headline(details.turn), *_notes(note.text for note in details.turn.notes), ""]
    lines += [*map(_stat, details.diffstat)] or ["No file changed."]
    if details.transcript is None:
        lines += [
            "",
            "There is no transcript of this turn here. Only the machine that ran an agent or a script has one.",
        ]
    for event in details.transcript or ():
        if (text := _event(event)) is not None:
            lines += escaped_lines(text)
    return "\n".join(lines)


def _rows(log: Log, *, with_files: bool) -> Iterator[str]:
    for number, (turn, changes) in enumerate(filter(None, (*log.turns, log.squash)), 1):
        yield _headline(turn) + rows(changes if with_files else ()).replace("\n", f"\n{_INDENT}")
        yield from _notes(note.text for note in turn.notes)
        yield from (_undo(undo) for undo in log.undos if undo.after == number)
    yield from _notes(note.text for note in log.notes)


def _headline(turn: Turn) -> str:
    actor, move = turn.actor, turn.target if turn.source == turn.target else f"{turn.source} → {turn.target}"
    if squashed_tip(turn.commit):
        actor, move = "squash", printable(turn.commit.message.partition("\n")[0])
    return _row(turn.commit, actor, move, _run(turn.run) if turn.run else "", _spent(turn.usage))


def _undo(undo: Undo) -> str:
    what = f"took back {counted(undo.agent_turns, 'agent turn')}, and all up to {undo.dropped[:7]}"
    return _row(undo.commit, "undo", what, _spent(Usage(total_cost(undo.usage))))


def _row(commit: Commit, actor: str, what: str, *remarks: str) -> str:
    when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(commit.time))
    return f"{commit.id[:7]}  {when}  {actor:<6} {what}" + "".join(f"  ({remark})" for remark in remarks if remark)


def _notes(texts: Iterable[str]) -> Iterator[str]:
    return (f"{_INDENT}  note: {printable(text)}" for text in texts)


def _run(run: Run) -> str:
    counts = [f"{count} {name}" for name, count in run.counts._asdict().items() if count] if run.counts else []
    return ", ".join(["tests green" if run.green else "tests red", *counts])


def _stat(stat: FileStat) -> str:
    lines = "binary" if stat.added is None else f"+{stat.added} -{stat.removed}"
    return f"  {lines:<12} {printable(stat.path)}"


def _event(event: Mapping[str, Any]) -> str | None:
    text = None
    match event:
        case {"type": "prompt", "text": str(prompt)}:
            text = "\nPrompt:\n  > " + prompt.strip().replace("\n", "\n  > ") + "\n"
        case {"type": "message_update", "text": str(words)}:
            text = f"\n{words.strip()}\n".replace("\r\n", "\n")
        case {"type": "tool_execution_start", "name": name}:
            text = f"  [{name}] {event.get('detail', '')}".rstrip()
        case {"type": "tool_execution_end", "name": name, "failed": True}:
            text = f"  [{name}] failed"
        case {"type": "agent_end", "failure": str(failure)}:
            text = f"This attempt failed: {failure}"
        case {"type": "retry" | "notice" as kind, "message": message}:
            text = f"{kind.capitalize()}: {message}"
        case {"type": "cut", "bytes": size}:
            text = f"[{size} bytes are left out here]"
    return text


def _spent(usage: Usage) -> str:
    cost = "" if usage.cost is None else _dollars(usage.cost)
    tokens = f"{usage.tokens.input} tokens in, {usage.tokens.output} out" if usage.tokens else ""
    return ", ".join(filter(None, [cost, tokens, printable(usage.model or "")]))


def _dollars(cost: Decimal) -> str:
    whole, _, cents = format_cost(cost).partition(".")
    return f"${whole}.{cents:0<2}"
