"""Results as text for people."""

from collections.abc import Iterator

from gtd.core.results import Beat, Status
from gtd.core.usage import format_cost
from gtd.text import printable


def beat(result: Beat) -> str:
    if not result.validate_command:
        return result.content
    check = f"Before you finish, run `{result.validate_command}` and mend whatever it reports."
    return f"{result.content.rstrip()}\n\n{check}"


def status(result: Status) -> str:
    return "\n".join(_status_lines(result))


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
        "Agent turns": where.agent_turns or None,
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
        yield f"Redirect: a shortcut or a used-up retry cap leads the landing to {result.redirect}"
    if result.refusal:
        yield f"Refusal: {result.refusal}"
