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


class Counts(NamedTuple):
    """How many tests a runner's summary reports."""

    passed: int
    failed: int
    skipped: int


class Run(NamedTuple):
    """A run of the tests; `code` and `command` are digests."""

    green: bool
    code: str
    command: str
    counts: Counts | None = None


class EvidenceFinding(NamedTuple):
    """Something about the tests that a reviewer should know."""

    kind: str
    paths: tuple[str, ...]
    text: str


class Evidence(NamedTuple):
    """What gtd itself has established about the code with the digest `code`."""

    tested: bool
    """Whether the code that is there now has passed the test command that is set now."""
    findings: tuple[EvidenceFinding, ...] = ()
    before: Counts | None = None
    after: Counts | None = None
    code: str = ""

    @property
    def summary(self) -> str:
        """Whether the tests pass, and how many, in a sentence."""
        if not self.tested:
            return "The tests have not passed on this very code yet. They run when you sign off."
        if not self.after:
            return "The tests pass on this code."
        now, then = (
            counts and f"{counts.passed} passed" + f", {counts.skipped} skipped" * bool(counts.skipped)
            for counts in (self.after, self.before)
        )
        return f"The tests pass on this code: {now}" + (f" (at the start: {then})." if then else ".")


class Note(NamedTuple):
    """What a person said in the middle of a process."""

    id: str
    text: str
    heard: bool = False
    """Whether the turn that records it has seen to it: its prompt held the note, or it is a review's verdict."""


class Package(NamedTuple):
    """The package being built, counted from 1."""

    number: int
    total: int
    path: str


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
    run: Run | None = None
    evidence: Evidence | None = None
    notes: tuple[Note, ...] = ()
