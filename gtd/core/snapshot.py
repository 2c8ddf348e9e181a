"""All that the core knows of a repository: one frozen reading, and a few questions that it may ask."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from gtd.core.values import Change, Commit, Note
from gtd.text import quote

HISTORY = "refs/worktree/gtd/history"
REVIEW_HEAD = "refs/worktree/gtd/review-head"
REVIEW_BASE = "refs/worktree/gtd/review-base"
REVIEW_BRANCH = "refs/worktree/gtd/review-branch"
WINDOW_REFS = (REVIEW_HEAD, REVIEW_BASE, REVIEW_BRANCH)
# Exists from when a script moves the branch until the working tree has followed. It names a commit whose parent is
# the new tip and whose tree is what the working tree held, which tells a killed script's leftovers from new edits.
CHECKOUT = "refs/worktree/gtd/checkout"

# The reflog messages by which an open window is told from a checkout of the same commit.
WINDOW_OPENED = "gtd: open the review window"
WINDOW_CLOSED = "gtd: close the review window"


class Head(NamedTuple):
    """Where HEAD is, and the line of history that it stands for."""

    id: str
    tip: str
    branch: str | None
    stale_refs: tuple[str, ...]
    """gtd's transient refs that exist; all are spent once a landing has moved the branch."""
    shown: str | None = None
    """The tip that the window shows, if the branch has moved on from it. Only `resume` reads on from there."""

    @property
    def in_window(self) -> bool:
        return self.id != self.tip

    @property
    def switch_target(self) -> str:
        """What `git switch` takes, in a shell, to go from the tip to the branch."""
        return quote(self.branch.removeprefix("refs/heads/")) if self.branch else "--detach"


class Worktree(NamedTuple):
    """How the working tree differs from the tip."""

    changes: tuple[Change, ...]
    untracked: frozenset[str]
    """The added paths that nobody has staged."""
    like_litter: bool
    """Whether git lists a file that is named like litter and is none: it is tracked, staged or an agent's work."""
    leftovers: tuple[Change, ...]
    """Differences that are nobody's edit: a script was killed before it had brought the tree up to date."""
    conflicts: tuple[str, ...]
    listing: bytes
    """Git's status output, for a script to tell that it is the same."""
    submodules: tuple[Change, ...] = ()
    """The changes at whose paths lies a repository of its own."""
    index_only: bool = False
    """Whether the index holds a version of a file that no commit and no file has."""


class Snapshot(NamedTuple):
    """A working tree at one moment."""

    worktree: Worktree
    operation: str | None
    """The git command that is unfinished, such as `rebase`."""
    reverting: bool


class TreeEntry(NamedTuple):
    """A file or a directory in a commit, with its mode in octal."""

    mode: str
    id: str

    @property
    def is_directory(self) -> bool:
        return self.mode == "40000"


class IgnoreRule(NamedTuple):
    """The line of an ignore file that hides a path."""

    path: str
    pattern: str
    origin: str


class ReflogEntry(NamedTuple):
    """A move of a ref to `commit`."""

    commit: str
    message: str


class Reader(Protocol):
    """One reading of a repository, which goes no further than a decision asks; nothing here writes."""

    head: Head

    def snapshot(self) -> Snapshot: ...

    @property
    def shallow(self) -> bool: ...

    def hidden(self, directory: str) -> Sequence[str]:
        """Return the entries that the tip has in a directory and that a sparse checkout lacks."""

    def commits(self, tip: str) -> Iterator[Commit]:
        """Yield the first-parent line from `tip` down, reading no further than is consumed."""

    def ref(self, name: str) -> str | None: ...

    def refs(self, folder: str) -> Sequence[str]:
        """Return the full names of the refs in a folder, those with the oldest commits first."""

    def reflog(self, name: str, count: int = -1) -> Sequence[ReflogEntry]:
        """Return the log of a ref that exists, or its newest entries, newest first."""

    def resolve(self, commitish: str) -> str | None: ...

    def merge_base(self, one: str, other: str) -> str | None: ...

    def is_pushed(self, commit: str) -> bool: ...

    def diffs(self, pairs: Sequence[tuple[str, str]]) -> Sequence[tuple[Change, ...]]:
        """Return what changes from the first commit of each pair to the second."""

    def differences(self, commit: str) -> tuple[Change, ...]:
        """Return how the working tree differs from any commit."""

    def committed(self, commit: str, path: str) -> bytes | None: ...

    def entries(self, commit: str, directory: str) -> Mapping[str, TreeEntry]:
        """Return what a directory of a commit or a tree holds, by name."""

    def receipt(self) -> bytes | None:
        """Return what the suite runner wrote of its last run."""

    def inbox(self) -> Sequence[Note]:
        """Return the notes that wait to be recorded, oldest first."""

    def last_words(self, turn: Commit) -> str:
        """Return the end of what the agent said in a turn; empty if this machine has no transcript of it."""

    def file(self, path: str) -> bytes | None:
        """Return a file of the working tree, up to just over the size limit; it is an error if it lies outside."""

    def declared_submodules(self) -> Sequence[str]:
        """Return the paths that `.gitmodules` lists."""

    def is_link(self, path: str) -> bool: ...

    def obstacle(self, path: str) -> str | None:
        """Return what keeps a file from being written there: the path itself, or one above it."""

    def is_unwatched(self, path: str) -> bool:
        """Whether the index tells git to take a file for unchanged."""

    def hides_untracked(self) -> bool:
        """Whether git's config keeps untracked files out of `git status`."""

    def ignored(self) -> Sequence[str]:
        """Return the untracked paths that git ignores; a folder stands for all in it."""

    def ignore_rules(self, paths: Sequence[str]) -> Sequence[IgnoreRule]: ...
