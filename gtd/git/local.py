"""Where drivers keep what the engine reads and no commit holds."""

import hashlib
import os
import time
from pathlib import Path

from gtd.core.snapshot import INBOX
from gtd.core.values import Commit


def note_path(git_dir: Path) -> Path:
    """Return a new place for a note, which the next prompt carries and the next landing records."""
    return git_dir / INBOX / f"{time.time_ns()}-{os.urandom(2).hex()}"


def transcript_path(common_dir: Path, commit: Commit) -> Path:
    """Return the place of a turn's transcript; a rebase changes the file's name, but not its folder."""
    identity = hashlib.sha256(commit.message.strip().encode()).hexdigest()[:12]
    return common_dir / "gtd-transcripts" / f"{commit.time}-{identity}" / f"{commit.id}.jsonl"
