"""A job's gate as a person reads it, with the commands that answer it."""

import shlex
from collections.abc import Iterator

from gtd_drivers.cli.views.lines import harmless
from gtd_drivers.loop.gates.gate import Gate


def as_text(gate: Gate) -> str:
    lines = [f"{gate.job}: {gate.label or gate.state}", "", gate.message]
    for question in gate.questions:
        lines += ["", question.title, *filter(None, [question.body.strip()])]
        lines += (f"  - {option.text}{' (recommended)' * option.recommended}" for option in question.options)
        lines += [f"  Answered: {question.answer}"] if question.answer else []
    return harmless("\n".join([*lines, "", *ways_on(gate)]))


def ways_on(gate: Gate) -> Iterator[str]:
    """Yield the commands that answer a gate."""
    if gate.review:
        yield f"To see the change: git diff {gate.review.base[:12]} {gate.tip[:12]}"
        yield f"To sign it off:    gtd-fleet approve {gate.job} {gate.tip[:12]}"
        yield f'To send it back:   gtd-fleet note {gate.job} "TEXT"'
    elif unanswered := [question for question in gate.questions if not question.answer]:
        answers = shlex.join(f"{question.title}=TEXT" for question in unanswered)
        yield f"To answer: gtd-fleet answer {gate.job} {answers}"
    elif gate.value.takes_reply:
        yield f'To reply: gtd-fleet note {gate.job} "TEXT"'
    elif any(choice.unchanged for choice in gate.choices):
        yield f"To go on with nothing changed: gtd-fleet resume --accept {gate.job}"
    yield f"Or edit its files in {gate.worktree}, and then: gtd-fleet run"
