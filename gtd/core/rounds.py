"""A round of review: what the person changed, and what that asks for."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from gtd.core import notes
from gtd.core.rest import Rest
from gtd.core.values import Change, Note, Turn
from gtd.steering import Comment
from gtd.workflow.patterns import lies_in


class Round(NamedTuple):
    """What a person did in a review: `before` is the commit that they looked at, and `after` records their verdict."""

    before: str
    after: str | None
    """None while the verdict is pending."""
    file: str | None
    changes: tuple[Change, ...]


class ReviewRound(NamedTuple):
    """The comments that a commit records, and the agent's replies to them in Markdown."""

    commit: str
    comments: tuple[Comment, ...]
    replies: str


def pending_round(rest: Rest) -> Round:
    return Round(rest.head.tip, None, rest.file, rest.changes)


def round_of(rest: Rest, turn: Turn) -> Round:
    before, after, files = turn.commit.parents[0], turn.commit.id, rest.chart.files
    return Round(before, after, files.get(turn.source) or files.get(turn.target), rest.diff(before, after))


def last_round(rest: Rest) -> Round | None:
    """Return the round that the newest `reviewBase` turn records."""
    return rest.review_turn and round_of(rest, rest.review_turn)


def guide_texts(rest: Rest, review: Round) -> tuple[str, str]:
    """Return the guide as it was shown and as the person left it; deleting it changes no word of it."""
    if review.file is None:
        return "", ""
    shown, left = rest.read_committed(review.before, review.file) or "", _reader(rest, review)(review.file)
    return shown, shown if left is None else left


def has_words(rest: Rest, review: Round) -> bool:
    """Whether a reviewer wrote anything, in the guide or in a note."""
    paths = {path for _, path in review.changes}
    if rest.sketch_file in paths - {review.file} or notes.unheard(rest):
        return True
    if review.file not in paths:
        return False
    from gtd.steering.review import reworded

    return reworded(*guide_texts(rest, review))


def edited_files(rest: Rest, review: Round) -> list[str]:
    """Return the code that a reviewer changed, and any file that they put among the declared steering files."""
    declared = [*rest.chart.roles.values()]
    strays = (path for path in rest.plumbing(review.changes) if declared and not lies_in(declared, path))
    return [*rest.code(review.changes, review.file), *(path for path in strays if path != review.file)]


def has_comment(rest: Rest, review: Round) -> bool:
    """Whether a reviewer asked for anything."""
    return bool(edited_files(rest, review)) or has_words(rest, review)


def last_round_has_comment(rest: Rest) -> bool:
    """Whether the round that has landed was anything but a sign-off."""
    if not (turn := rest.review_turn) or not (review := last_round(rest)):
        return False
    if has_comment(rest, review):
        return True
    gate = rest.workflow.states.get(turn.source)
    if not gate or not review.file or not gate.is_review:
        return False
    from gtd.steering.review import unticked

    # The gate let unticked boxes pass for the sake of a comment, even if a hook then took that back.
    return bool(unticked(rest.read_committed(turn.commit.id, review.file) or ""))


def changed_since_verdict(rest: Rest) -> bool:
    """Whether turns or commits have changed code since the person last gave a verdict."""
    return bool(rest.review_turn and rest.code(rest.diff(rest.last_verdict, rest.head.tip), None))


def comments(rest: Rest, review: Round, said: Sequence[Note]) -> Iterator[Comment]:
    """Yield all that a reviewer asked for: in the guide, in these notes, and by editing code."""
    from gtd.steering.comments import comments_between

    yield from comments_between(*guide_texts(rest, review))
    yield from (Comment(note.text) for note in said)
    yield from (Comment("You edited this file.", path) for path in edited_files(rest, review))


def comments_as_notes(rest: Rest) -> Iterator[Note]:
    """Yield what a person has written into the guide, so that later prompts carry it and an undo keeps it."""
    if "completeGuide" not in rest.state.flags:
        return
    from gtd.steering.comments import comments_between

    for number, comment in enumerate(comments_between(*guide_texts(rest, pending_round(rest)))):
        # Heard, or the next review would take it for a comment of its own.
        yield Note(f"{rest.head.tip[:12]}-{number}", comment.with_place, heard=True)


def answered_rounds(rest: Rest) -> list[ReviewRound]:
    """Return the rounds so far that held a comment, oldest first."""
    turns, reply_file, found = rest.process.turns, rest.chart.roles.get("reply"), []
    ends = [*(turn.commit.parents[0] for turn in rest.review_turns[1:]), rest.head.tip]
    for turn, end in zip(rest.review_turns, ends, strict=False):
        said = list(notes.unheard_after(rest, turns[: turns.index(turn) + 1]))
        if asked := tuple(comments(rest, round_of(rest, turn), said)):
            replies = reply_file and rest.read_committed(end, reply_file)
            found.append(ReviewRound(turn.commit.id, asked, (replies or "").strip()))
    return found


def _reader(rest: Rest, review: Round) -> Callable[[str], str | None]:
    after = review.after
    return rest.read if after is None else lambda path: rest.read_committed(after, path)
