"""A round of review: what the person changed, and whether that asks for anything."""

from collections.abc import Callable
from typing import NamedTuple

from gtd.core.rest import Rest
from gtd.core.values import Change


class Round(NamedTuple):
    """What a person did in a review: `before` is the commit that they looked at."""

    before: str
    file: str | None
    changes: tuple[Change, ...]


def last_round(rest: Rest) -> Round | None:
    """Return the round that the newest `reviewBase` turn records."""
    if not (turn := rest.review_turn):
        return None
    before, files = turn.commit.parents[0], rest.chart.files
    return Round(before, files.get(turn.source) or files.get(turn.target), rest.diff(before, turn.commit.id))


def has_comment(rest: Rest, review: Round, read: Callable[[str], str | None]) -> bool:
    """Whether a reviewer asked for anything, given how to read the files as they left them."""
    paths = {path for _, path in review.changes}
    if rest.code(review.changes, review.file) or rest.sketch_file in paths - {review.file}:
        return True
    if review.file is None or review.file not in paths or (after := read(review.file)) is None:
        return False
    from gtd.steering.review import reworded

    return reworded(rest.read_committed(review.before, review.file) or "", after)


def last_round_has_comment(rest: Rest) -> bool:
    """Whether the round that has landed was anything but a sign-off."""
    if not (turn := rest.review_turn) or not (review := last_round(rest)):
        return False
    if has_comment(rest, review, lambda path: rest.read_committed(turn.commit.id, path)):
        return True
    gate = rest.workflow.states.get(turn.source)
    if not gate or not review.file or "reviewWindow" not in gate.flags or gate.mode != "review":
        return False
    from gtd.steering.review import unticked

    # The gate let unticked boxes pass for the sake of a comment, even if a hook then took that back.
    return bool(unticked(rest.read_committed(turn.commit.id, review.file) or ""))
