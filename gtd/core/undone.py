"""The commit that an undo leaves: it stands for the turns that were taken back, and keeps what they spent."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gtd.core.turns import Trailer, parse_trailers
from gtd.core.usage import format_cost, parse_cost, parse_tokens
from gtd.core.values import Commit, Usage

UNDO = "Gtd-Undo"
SPENT = "Gtd-Spent"


class Undo(NamedTuple):
    """Turns were taken back, of which `dropped` was the last; `after` counts the turns that lie below `commit`."""

    commit: Commit
    dropped: str
    after: int
    agent_turns: int
    usage: tuple[Usage, ...]


def undo_trailers(dropped: str, agent_turns: int, spent: Iterable[Usage]) -> Iterator[Trailer]:
    yield UNDO, f"{dropped} {agent_turns}"
    for cost, tokens, model in spent:
        given, taken = tokens or "--"
        yield SPENT, f"{'-' if cost is None else format_cost(cost)} {given} {taken} {model}"


def parse_undo(commit: Commit, after: int) -> Undo | None:
    """Return the undo that a commit records, if it is one."""
    if not (found := re.search(rf"\n{UNDO}: ([0-9a-f]{{7,64}}) ([0-9]{{1,9}})\s", commit.message)):
        return None
    rows = (value.split(" ", 3) for key, value in parse_trailers(commit.message) if key == SPENT)
    spent = tuple(Usage(parse_cost(row[0]), parse_tokens(row[1], row[2]), row[3]) for row in rows if row[3:])
    return Undo(commit, found[1], after, int(found[2]), spent)
