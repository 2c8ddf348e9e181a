"""Where drivers keep what the engine reads and no commit holds."""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any

from gtd.core import records
from gtd.core.usage import parse_cost
from gtd.core.values import Commit, Tokens, Usage
from gtd.stored import INBOX, JOURNAL
from gtd.text import read_file

_LAST_WORDS = 1500


def note_path(git_dir: Path) -> Path:
    """Return a new place for a note, which the next prompt carries and the next landing records."""
    return git_dir / INBOX / f"{time.time_ns()}-{os.urandom(2).hex()}"


def transcript_path(common_dir: Path, commit: Commit) -> Path:
    """Return the place of a turn's transcript; a rebase changes the file's name, but not its folder."""
    identity = hashlib.sha256(commit.message.strip().encode()).hexdigest()[:12]
    return common_dir / "gtd-transcripts" / f"{commit.time}-{identity}" / f"{commit.id}.jsonl"


def find_transcript(common_dir: Path, commit: Commit) -> Path | None:
    """Return the file with a turn's transcript, also if the turn had another id when that was written."""
    place = transcript_path(common_dir, commit)
    found = [place] if place.exists() else list(place.parent.glob("*.jsonl"))
    return found[0] if len(found) == 1 else None


def read_transcript(path: Path) -> Iterator[dict[str, Any]]:
    """Yield a transcript's events, with the pieces of one speech joined."""
    # A driver that was killed may have left half a line.
    loaded = map(records.load, (read_file(path) or b"").splitlines())
    for kind, group in groupby((event for event in loaded if isinstance(event, dict)), lambda event: event.get("type")):
        events = list(group)
        if kind == "message_update":
            yield events[0] | {"text": "".join(str(event.get("text", "")) for event in events)}
        else:
            yield from events


def last_words(transcript: Path) -> str:
    """Return the end of what the agent last said in its latest attempt."""
    words = ""
    for event in read_transcript(transcript):
        if event.get("type") in ("agent_start", "message_update"):
            words = event.get("text", "").strip()
    return words if len(words) <= _LAST_WORDS else f"…{words[-_LAST_WORDS:]}"


def unlanded_usage(git_dir: Path) -> tuple[Usage, str]:
    """Return what the loop has spent that no landing records, and the tip at which it did."""
    match _journal(git_dir):
        case {"spent": [cost, ([int(), int()] | None) as tokens, (str() | None) as model], **rest}:
            return Usage(parse_cost(str(cost)), Tokens(*tokens) if tokens else None, model), str(rest.get("spent_at"))
    return Usage(), ""


def is_turn_running(git_dir: Path) -> bool:
    """Return whether a loop has an agent or a script at work in the worktree."""
    match _journal(git_dir):
        case {"working": int(pid)}:
            with suppress(OSError):  # A loop that was killed leaves its id behind.
                os.kill(pid, 0)
                return True
    return False


def _journal(git_dir: Path) -> object:
    return records.load(read_file(git_dir / JOURNAL) or b"")
