"""`gtd gate` as text for people: what is asked, and the commands that answer it."""

from collections.abc import Iterator

from gtd.core.gate import GateQuestion, GateReview, GateValue
from gtd.core.wording import rows
from gtd.steering import Comment
from gtd.text import printable, quote


def describe(gate: GateValue) -> str:
    parts = [
        gate.message,
        *map(_question, gate.questions),
        *(_review(gate.review, gate.message) if gate.review else ()),
    ]
    commands = "".join(f"\n  {purpose + ':':<18} {command}" for purpose, command in _commands(gate))
    lines = "\n\n".join([*parts, f"To answer:{commands}"]).expandtabs().split("\n")
    return "\n".join(map(printable, lines))


def _question(question: GateQuestion) -> str:
    options = (f"  - {text}{' (recommended)' * recommended}" for text, recommended in question.options)
    answer = question.answer and f"  Your answer: {question.answer}"
    return "\n".join(filter(None, [f"Question: {question.title}", _indented(question.body), *options, answer]))


def _review(review: GateReview, message: str) -> Iterator[str]:
    # The workflow's message may have given the evidence already.
    if (evidence := review.evidence) and evidence.summary not in message:
        yield "\n  - ".join([evidence.summary, *(finding.text for finding in evidence.findings)])
    for last in review.rounds[-1:]:
        yield f"You asked for:{rows(list(map(_comment, last.comments)))}"
        if last.replies:
            yield f"The agent replied:\n{_indented(last.replies)}"
    yield f"Changed{' since then' * (review.base != review.start)}:{rows(review.files) or ' no file'}"
    if review.commit_message:
        yield f"Commit message:\n{_indented(review.commit_message)}"
    if review.comments:
        yield f"Your comments so far:{rows(list(map(_comment, review.comments)))}"


def _commands(gate: GateValue) -> Iterator[tuple[str, str]]:
    if unanswered := [question for question in gate.questions if question.answer is None]:
        answers = (f"--answer {quote(f'{question.title}=YOUR ANSWER')}" for question in unanswered)
        yield "Give your answers", f"gtd-loop {' '.join(answers)}"
    elif gate.review:
        yield "Read the change", f"git diff {gate.review.base[:12]} {gate.tip[:12]}"
        yield "Ask for a change", "gtd-loop --note 'WHAT TO CHANGE'"
        if not gate.review.commented:
            yield "Sign off", f"gtd-loop --approve {gate.tip[:12]}"
    elif gate.takes_reply:
        yield "Reply", "gtd-loop --note 'YOUR REPLY'"
    elif not gate.changes and any(choice.unchanged for choice in gate.choices):
        yield "Go on unchanged", "gtd-loop --accept"
    yield (
        ("Send your edits", "gtd-loop")
        if gate.changes
        else ("In your editor", f"edit {gate.file or 'the files'}, then run gtd-loop")
    )


def _comment(comment: Comment) -> str:
    return comment._replace(text=" ".join(comment.text.split())).with_place


def _indented(text: str) -> str:
    return "\n".join(f"  {line}".rstrip() for line in text.split("\n"))
