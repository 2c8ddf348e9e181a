"""Each step of a plan as calls of the functions in `lib/`."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple, assert_never

from gtd.core import plan
from gtd.core.litter import LITTER, is_litter
from gtd.core.plan import Built, FileText, Move, Step, Text
from gtd.core.snapshot import WINDOW_CLOSED, WINDOW_OPENED
from gtd.core.values import Change
from gtd.stored import INBOX, SAVED
from gtd.text import printable, quote


class ShellLine(NamedTuple):
    """A line of bash, and the file of `lib/` that defines what it calls."""

    library: str | None
    line: str


_NO_LITTER = ShellLine(None, f"no_litter=({' '.join(quote(f':(exclude,glob)**/{glob}') for glob in LITTER)})")


def calls(step: Step, id_length: int) -> Iterator[ShellLine]:  # noqa: C901 - one flat case for each step
    """Yield the lines that carry out a step."""
    match step:
        case plan.Expect(head, listing):
            yield from calls(plan.ExpectHead(head), id_length)
            yield _NO_LITTER
            yield _call("expect", "expect_status", *_status_hashes(listing, id_length))
        case plan.ExpectHead(head):
            yield _call("expect", "locate")
            yield _call("expect", "expect_head", head.id, "HEAD" if head.in_window else head.branch or "HEAD")
        case plan.ExpectTurn(parent, subject, branch):
            yield _call("expect", "locate")
            yield _call("expect_turn", "expect_turn", parent, subject, branch or "HEAD")
            yield _NO_LITTER
            yield _call("expect", "expect_status", *_status_hashes(b"", id_length))
        case plan.ExpectContent(path, content):
            yield _call("expect_files", "expect_content", path, _blob_id(content, id_length))
        case plan.ExpectAbsent(paths):
            yield _call("expect_files", "expect_absent", *paths)
        case plan.SaveIndex(tip):
            yield _call("save_index", "save_index", SAVED, tip)
        case plan.CloseWindow(head, listing, staged):
            yield _NO_LITTER
            expected = (head.tip, head.branch or "HEAD", *_status_hashes(listing, id_length))
            yield _call("close_window", "close_window", *expected, WINDOW_OPENED, WINDOW_CLOSED, *staged)
        case plan.LeaveWindow(shown, branch):
            yield _call("leave_window", "leave_window", shown, branch.removeprefix("refs/heads/"))
        case plan.OpenWindow(base, state_dir):
            yield _call("open_window", "open_window", base, state_dir, WINDOW_OPENED)
        case plan.Reveal(directory):
            yield _call("reveal", "reveal", directory)
        case plan.WriteFile(path, text, expected):
            yield _call(
                "write_file", "write_file", path, text, "" if expected is None else _blob_id(expected, id_length)
            )
        case plan.ClearInbox(ids):
            yield from (ShellLine("expect", f'rm -f -- "$git_dir"/{INBOX}/{quote(name)}') for name in ids)
        case plan.FillInbox(notes):
            yield from (_call("inbox", "put_note", INBOX, note.id, note.text) for note in notes)
        case plan.DeleteTranscripts(paths):
            yield from (_call("transcripts", "delete_transcript", path) for path in paths)
        case plan.CheckFile(file, formatter, validator, known_valid):
            valid = "" if known_valid is None else _blob_id(known_valid, id_length)
            yield _call("check_file", "check_file", file, formatter or "", validator or "", valid)
        case plan.StageAll(like_litter, pre_commit):
            yield _call("stage", "stage_all")
            if like_litter:
                yield _call("stage", "with_index", "git", "add", "--update", "--sparse")
            yield _call("stage", "take_index")
            if pre_commit:
                yield _call("pre_commit", "pre_commit")
        case plan.BuildTree():
            yield from _build_tree(step)
        case plan.ResetPaths(commit, paths):
            yield _call("tree", "edit_tree", "reset_paths", commit, *paths)
        case plan.BuildCommit(parent, message, None):
            yield ShellLine("commit", f"build_commit {quote(parent)} {_word(*message)}")
        case plan.BuildCommit(parent, message, line):
            yield ShellLine(
                "message_hooks", f"build_commit_with_hooks {quote(parent)} {_word(*message)} {quote(line or '')}"
            )
        case plan.BuildMarker(tip):
            yield _unsigned_commit(Built.MARKER, (tip,), ("gtd: checkout",))
        case plan.BuildRecord(parents, message):
            yield _unsigned_commit(Built.RECORD, parents, message)
        case plan.MoveRefs(reason, moves):
            yield ShellLine("refs", " ".join(["move_refs", _word(*reason), *map(_move, moves)]))
        case plan.Stage(changes):
            yield from (_call("paths", "with_index", "update_index", *words) for words in _updates(changes))
        case plan.Remove(paths):
            yield _call("remove", "remove", *paths)
        case plan.Revive(paths, source):
            yield _call("revive", "with_index", "revive", source, *paths)
        case plan.SwitchTree(source, target, trial):
            yield _call("switch_tree", "with_index", "switch_tree", *(["--dry-run"] if trial else []), source, target)
        case plan.ResetIndex(commit):
            yield _call("index", "with_index", "git", "reset", "-q", commit, "--", ":/")
        case plan.QuitRevert():
            yield _call(None, "git", "revert", "--quit")
        case plan.Warn(text):
            yield ShellLine(None, f"printf 'gtd: %s\\n' {quote(text)} >&2")
        case plan.Say(headline, details):
            yield _call("say", "say", printable(headline), details)
        case _:
            assert_never(step)


def _build_tree(step: plan.BuildTree) -> Iterator[ShellLine]:
    yield ShellLine(None, f"tree={quote(step.start)}")
    yield from (_call("tree", "edit_tree", "update_index", *words) for words in _updates(step.take))
    yield ShellLine(None, "whole=$tree")
    if step.drop:
        yield _call("tree", "edit_tree", "update_index", "--force-remove", *step.drop)


def _unsigned_commit(name: Built, parents: Sequence[str | Built], message: Text) -> ShellLine:
    options = "".join(f" -p {_word(parent)}" for parent in parents)
    # Under gtd's own name, so that abandoning works in a clone where git knows no user.
    settings = "-c user.name=gtd -c user.email=gtd -c i18n.commitEncoding=UTF-8"
    make = f'git {settings} commit-tree --no-gpg-sign{options} "$whole"'
    return ShellLine(None, f"{name.value}=$(printf '%s\\n' {_word(*message)} | {make})")


def _updates(changes: Sequence[Change]) -> Iterator[tuple[str, ...]]:
    # A deletion is forced, since the file may still be there, ignored, after a `git rm --cached`.
    if deleted := [path for status, path in changes if status == "D"]:
        yield "--force-remove", *deleted
    if written := [path for status, path in changes if status != "D"]:
        yield "--remove", *written


def _move(move: Move) -> str:
    expected = f" {move.expected}" if move.expected else ""
    if move.to is None:
        return _word(f"delete {move.ref}{expected}")
    if isinstance(move.to, str):
        return _word(f"update {move.ref} {move.to}{expected}")
    return _word(f"update {move.ref} ", move.to, expected)


def _call(library: str | None, *words: str) -> ShellLine:
    return ShellLine(library, " ".join(map(quote, words)))


def _word(*parts: str | Built | FileText) -> str:
    return "".join(_piece(part) for part in parts if part)


def _piece(part: str | Built | FileText) -> str:
    if isinstance(part, Built):
        # Git takes an empty id for a deletion, and a caller's `eval … ||` switches `set -e` off.
        return f'"${{{part.value}:?}}"'
    return f'"$(<{quote(f"./{part.path}")})"' if isinstance(part, FileText) else quote(part)


def _status_hashes(listing: bytes, id_length: int) -> tuple[str, str]:
    """Return what `expect_status` compares: git's whole listing, and one in which untracked litter plays no part."""
    entries = listing.split(b"\0")[:-1]
    tracked = (entry for entry in entries if not entry.startswith(b"??"))
    others = (entry for entry in entries if not is_litter(os.fsdecode(entry[3:])))
    return _blob_id(listing, id_length), _blob_id(b"".join(e + b"\0" for e in (*tracked, *others)), id_length)


def _blob_id(data: bytes, id_length: int) -> str:
    digest = hashlib.sha256 if id_length == hashlib.sha256().digest_size * 2 else hashlib.sha1
    return digest(b"blob %d\0%s" % (len(data), data)).hexdigest()
