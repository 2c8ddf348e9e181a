"""What a script is to do, as data. `gtd.shell` is the only implementation."""

from enum import Enum
from typing import NamedTuple

from gtd.core.snapshot import Head
from gtd.core.values import Change, Note


class Built(Enum):
    """A commit whose id is known only when the script runs."""

    COMMIT = "commit"
    MARKER = "marker"
    RECORD = "record"


class FileText(NamedTuple):
    """What a file holds when the script runs, less its last line ends."""

    path: str


Text = tuple[str | Built | FileText, ...]
"""Pieces that the script joins."""


class Expect(NamedTuple):
    """Refuse unless HEAD and git's status are as they were read."""

    head: Head
    listing: bytes


class ExpectHead(NamedTuple):
    """Refuse unless HEAD is as it was read."""

    head: Head


class ExpectTurn(NamedTuple):
    """Refuse unless HEAD is the turn that an earlier script was to make, with nothing pending."""

    parent: str
    subject: str
    branch: str | None


class ExpectContent(NamedTuple):
    """Refuse unless the file that a message was made of is as it was read."""

    path: str
    content: bytes


class ExpectAbsent(NamedTuple):
    """Refuse if an ignored file lies at one of these paths."""

    paths: tuple[str, ...]


class SaveIndex(NamedTuple):
    """Keep what is staged in a commit on top of the tip, under a ref of its own."""

    tip: str


class CloseWindow(NamedTuple):
    """Return to the branch, if git's status is as it was read; if a later step fails, the window opens again."""

    head: Head
    listing: bytes
    staged: tuple[str, ...]
    """The new files that the reviewer staged."""


class LeaveWindow(NamedTuple):
    """Switch to a branch that has moved on from the tip `shown`, with the reviewer's edits."""

    shown: str
    branch: str


class OpenWindow(NamedTuple):
    """Detach HEAD at `base`, so that the work since then shows as uncommitted."""

    base: str
    state_dir: str


class Reveal(NamedTuple):
    """Make sure that a sparse checkout does not hide a directory."""

    directory: str


class WriteFile(NamedTuple):
    """Give a steering file this text, provided that it still holds `expected`, or is absent if that is None."""

    path: str
    text: str
    expected: bytes | None


class ClearInbox(NamedTuple):
    """Delete the notes that a commit or a file holds by now."""

    ids: tuple[str, ...]


class FillInbox(NamedTuple):
    """Put notes back in the inbox."""

    notes: tuple[Note, ...]


class DeleteTranscripts(NamedTuple):
    """Delete these files, and the folders that are then empty."""

    paths: tuple[str, ...]


class CheckFile(NamedTuple):
    """Format and validate a steering file, if it exists."""

    file: str
    format: str | None
    validate: str | None
    known_valid: bytes | None = None
    """Content for which `validate` need not be run."""


class StageAll(NamedTuple):
    """Stage every change but the litter, and take the index for the tree."""

    like_litter: bool
    """Whether a tracked file that is named like litter has changed."""
    pre_commit: bool


class BuildTree(NamedTuple):
    """Make a tree from `start`, with changes taken from the working tree and then paths dropped."""

    start: str
    take: tuple[Change, ...] = ()
    drop: tuple[str, ...] = ()


class ResetPaths(NamedTuple):
    """Set paths in the tree that is being built to what a commit holds."""

    commit: str
    paths: tuple[str, ...]


class BuildCommit(NamedTuple):
    """Make `Built.COMMIT` of the tree. With `keep_line`, the message hooks run and may change all but that line."""

    parent: str
    message: Text
    keep_line: str | None = None


class BuildMarker(NamedTuple):
    """Make `Built.MARKER`: the last `BuildTree` before its drops, on top of the tip to be."""

    tip: str | Built


class BuildRecord(NamedTuple):
    """Make `Built.RECORD` of the last `BuildTree` before its drops."""

    parents: tuple[str, ...]
    message: Text


class Move(NamedTuple):
    """Set a ref, or delete it if `to` is None, provided that it is at `expected`."""

    ref: str
    to: str | Built | None
    expected: str | None = None


class MoveRefs(NamedTuple):
    """Make all of the moves or none; `reason` is for the reflog."""

    reason: Text
    moves: tuple[Move, ...]


class Stage(NamedTuple):
    """Put changes in the index."""

    changes: tuple[Change, ...]


class Remove(NamedTuple):
    """Take paths out of the index and the working tree."""

    paths: tuple[str, ...]


class Revive(NamedTuple):
    """Set paths in the index and the working tree to what a commit holds."""

    paths: tuple[str, ...]
    source: str = "HEAD"


class SwitchTree(NamedTuple):
    """Take the index and a clean working tree from one commit to another, or only try whether that would work."""

    source: str
    target: str
    trial: bool


class ResetIndex(NamedTuple):
    """Set the index to a commit."""

    commit: str


class QuitRevert(NamedTuple):
    """Forget a `git revert --no-commit` whose result is being committed."""


class Warn(NamedTuple):
    """Print on stderr what a person should know, though nothing failed."""

    text: str


class Say(NamedTuple):
    """Print a headline, and what follows it plainly."""

    headline: str
    details: str = ""


Step = (
    Expect
    | ExpectHead
    | ExpectTurn
    | ExpectContent
    | ExpectAbsent
    | SaveIndex
    | CloseWindow
    | LeaveWindow
    | OpenWindow
    | Reveal
    | WriteFile
    | ClearInbox
    | FillInbox
    | DeleteTranscripts
    | CheckFile
    | StageAll
    | BuildTree
    | ResetPaths
    | BuildCommit
    | BuildMarker
    | BuildRecord
    | MoveRefs
    | Stage
    | Remove
    | Revive
    | SwitchTree
    | ResetIndex
    | QuitRevert
    | Warn
    | Say
)


class Plan(NamedTuple):
    """The steps that decide what lands, and those that only change what an editor shows."""

    required: tuple[Step, ...]
    optional: tuple[Step, ...] = ()
