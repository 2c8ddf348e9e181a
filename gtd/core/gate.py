"""A gate as a value: all that a person is asked, for a program, the terminal and the page to present."""

import hashlib
import os
from collections.abc import Iterator
from typing import Literal, NamedTuple

from gtd.core import notes, records, rounds, tested
from gtd.core.last_words import with_last_words
from gtd.core.rendering import render
from gtd.core.rest import Rest
from gtd.core.rounds import ReviewRound
from gtd.core.values import Change, Evidence
from gtd.steering import Comment
from gtd.text import unfenced


class Option(NamedTuple):
    """An answer that the agent offers."""

    text: str
    recommended: bool


class GateQuestion(NamedTuple):
    """An open question; `answer` is what is ticked under it so far."""

    title: str
    body: str
    options: tuple[Option, ...]
    answer: str | None


class Choice(NamedTuple):
    """A way on from a gate; `unchanged` is the one that changing nothing takes."""

    action: str | None
    describe: str | None
    unchanged: bool
    target: str


class GuidePointer(NamedTuple):
    """A box of the guide, under the heading `chunk`."""

    path: str
    line: int | None
    note: str
    ticked: bool
    chunk: str


class GateReview(NamedTuple):
    """A change to sign off. `files` are what differs from `base`, this round's; the whole change begins at `start`."""

    base: str
    start: str
    files: tuple[Change, ...]
    guide: str
    pointers: tuple[GuidePointer, ...]
    evidence: Evidence | None
    commit_message: str | None
    message_file: str | None
    rounds: tuple[ReviewRound, ...]
    """The earlier comments, with their replies."""
    comments: tuple[Comment, ...]
    """What the person has asked for in this round so far."""
    commented: bool
    """Whether going on now would send the work back."""


class GateValue(NamedTuple):
    """Where a process waits for a person. `stamp` changes with the tip and with every edit to the tree."""

    kind: Literal["questions", "review", "choice"]
    tip: str
    state: str
    label: str | None
    message: str
    file: str | None
    stamp: str
    document: str | None
    """The text of `file`."""
    changes: tuple[Change, ...]
    questions: tuple[GateQuestion, ...]
    review: GateReview | None
    choices: tuple[Choice, ...]
    takes_reply: bool
    """Whether an agent is blocked here, so that a note is the reply to it."""


def gate(rest: Rest) -> GateValue | None:
    """Return the gate at which a process rests, if it does."""
    state = rest.state
    if state.kind != "message" or not rest.under_way or rest.process.above:
        return None
    document = rest.read(rest.file) if rest.file else None
    return GateValue(
        kind="review" if state.is_review else "questions" if state.asks_questions else "choice",
        tip=rest.head.tip,
        state=state.name,
        label=state.label,
        message=with_last_words(rest, render(rest, state.content, showCommands=False)).strip(),
        file=rest.file,
        stamp=_stamp(rest),
        document=document,
        changes=rest.changes,
        questions=tuple(_questions(document or "")) if state.asks_questions else (),
        review=_review(rest, document or "") if state.is_review else None,
        choices=tuple(Choice(e.action, e.describe, e.needs_no_change, e.target) for e in rest.edges),
        takes_reply="helpGate" in state.flags,
    )


def gate_document(shown: GateValue) -> dict[str, object]:
    """Return a gate as `gtd gate --json` prints it."""
    return records.document(shown)


def _stamp(rest: Rest) -> str:
    digest = hashlib.sha256(rest.head.tip.encode())
    for status, path in rest.pending:
        content = None if status == "D" or rest.reader.is_link(path) else rest.reader.file(path)
        digest.update(os.fsencode(f"{status} {path}\0") + hashlib.sha256(content or b"").digest())
    return digest.hexdigest()[:32]


def _questions(text: str) -> Iterator[GateQuestion]:
    from gtd.steering import qa

    lines = text.split("\n")
    for asked in qa.parse(text).questions:
        body = lines[asked.line : asked.options[0].line - 1 if asked.options else asked.last_line]
        offered = (option for option in asked.options if not qa.is_slot(option.text))
        options = tuple(Option(qa.plain_text(option), qa.plain_text(option) != option.text) for option in offered)
        answer = next((qa.answer_text(text, box) for box in asked.options if box.ticked and asked.answered), None)
        yield GateQuestion(asked.title, "\n".join(body).strip(), options, answer)


def _review(rest: Rest, guide: str) -> GateReview:
    from gtd.steering import review

    parsed, pending = review.parse(guide), rounds.pending_round(rest)
    chunks = {pointer.line: chunk.title for chunk in parsed.chunks for pointer in chunk.pointers}
    message_file = rest.chart.roles.get("message")
    message = message_file and rest.read(message_file)
    said = dict.fromkeys((*notes.unheard(rest), *notes.unrecorded(rest)))
    return GateReview(
        base=rest.review_base,
        start=rest.process.start,
        files=tuple(
            change for change in rest.diff(rest.review_base, rest.head.tip) if not rest.is_steering(change.path)
        ),
        guide=guide,
        pointers=tuple(
            GuidePointer(at.path, at.target_line, at.note, at.ticked, chunks.get(at.line, "")) for at in parsed.pointers
        ),
        evidence=tested.evidence_at_review(rest),
        commit_message=unfenced(message or "").strip() or None,
        message_file=message_file,
        rounds=tuple(rounds.answered_rounds(rest)),
        comments=tuple(rounds.comments(rest, pending, list(said))),
        commented=rounds.has_comment(rest, pending),
    )
