"""The small values that history and the working tree are parsed into."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Literal, NamedTuple


class Change(NamedTuple):
    """A path that a commit adds, modifies or deletes, or would."""

    status: Literal["A", "M", "D"]
    path: str


class Tokens(NamedTuple):
    """How much a model read and wrote."""

    input: int
    output: int


class Usage(NamedTuple):
    """What a turn spent; None is unknown, which is not zero."""

    cost: Decimal | None = None
    tokens: Tokens | None = None
    model: str | None = None


class Commit(NamedTuple):
    """A commit as git stores it; `time` is the author's, in seconds since the epoch."""

    id: str
    tree: str
    parents: tuple[str, ...]
    time: int
    message: str


class Turn(NamedTuple):
    """A commit that moved a process from `source` to `target`; they are equal in an entry and in an attempt."""

    commit: Commit
    actor: str
    source: str
    target: str
    usage: Usage = Usage()
    vars: Mapping[str, str] | None = None
    review_base: str | None = None
    resumes: bool = False
