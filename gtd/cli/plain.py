"""Results as text for people."""

import time
from collections.abc import Iterator

from gtd.core.results import Beat, Log, LoggedTurn, Status
from gtd.core.usage import format_cost
from gtd.core.values import Usage
from gtd.core.wording import rows
from gtd.text import printable


def beat(result: Beat) -> str:
    if not result.validate_command:
        return result.content
    check = f"Before you finish, run `{result.validate_command}` and mend whatever it reports."
    return f"{result.content.rstrip()}\n\n{check}"


def status(result: Status) -> str:
    return "\n".join(_status_lines(result))


def log(result: Log) -> str:
    if not result.turns:
        return "No process is under way, and none is retained."
    count = f"{len(result.turns)} turn{'s' * (len(result.turns) > 1)}"
    lines = [f"{'Under way' if result.under_way else 'Last retained process'}: {count}", ""]
    lines += map(_turn, result.turns)
    if result.usage:
        lines += ["", "Total:" if result.cost is None else f"Total: cost {format_cost(result.cost)}"]
        lines += (f"  {printable(usage.model or '')}: {_spent(usage)}" for usage in result.usage)
    return "\n".join(lines)


def _status_lines(result: Status) -> Iterator[str]:
    where = result.position
    facts = {
        "State": where.state,
        "Awaits": where.actor,
        "Label": where.label,
        "Model": where.model,
        "Memory": where.memory,
        "File": where.file,
        "Mode": where.mode,
        "Turns": len(where.turns) or None,
        "Retries left": result.retries_left,
        "Cost": None if where.cost is None else format_cost(where.cost),
    }
    yield from (f"{name}: {printable(str(value))}" for name, value in facts.items() if value is not None)
    yield from (
        f"  {printable(model or '')}: {format_cost(cost)}" for cost, _, model in where.usage if cost is not None
    )
    yield "Pending:" if where.changes else "Pending: (clean)"
    for (letter, path), pattern in zip(where.changes, result.patterns, strict=True):
        yield f"  {letter} {printable(path)} -> {printable(pattern or '(no match)')}"
    if edge := result.next:
        yield f"Next: {printable(edge.action or edge.pattern)} → {edge.target}"
    else:
        yield "Next: (no match — nothing would happen)"
    if result.redirect:
        yield f"Redirect: a retry cap is used up, so landing leads to {result.redirect}"
    if result.refusal:
        yield f"Refusal: {result.refusal}"


def _turn(logged: LoggedTurn) -> str:
    turn = logged.turn
    when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(turn.commit.time))
    move = turn.target if turn.source == turn.target else f"{turn.source} → {turn.target}"
    spent = ", ".join(filter(None, [_spent(turn.usage), printable(turn.usage.model or "")]))
    headline = f"{turn.commit.id[:7]}  {when}  {turn.actor:<5}  {move}{f'  ({spent})' if spent else ''}"
    return headline + rows(logged.changes).replace("\n", "\n" + " " * 7)


def _spent(usage: Usage) -> str:
    cost = "" if usage.cost is None else f"cost {format_cost(usage.cost)}"
    tokens = f"{usage.tokens.input} tokens in, {usage.tokens.output} out" if usage.tokens else ""
    return ", ".join(filter(None, [cost, tokens]))
