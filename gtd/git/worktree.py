"""The pending changes: exactly what a commit of everything would record against the tip."""

import os
import posixpath
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gtd.core.snapshot import Worktree
from gtd.core.values import Change
from gtd.git.command import Git, fields

# The scripts in gtd/shell run the same command, to see that its output has not changed.
STATUS = ("status", "--porcelain=v1", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty")
LITTER = (".DS_Store", "Thumbs.db")

_SCRATCH_INDEX = ("core.splitIndex=false", "index.sparse=false", "core.hooksPath=/dev/null", "core.fsmonitor=false")
_UNTRACKED = "??"
_UNMERGED = ("DD", "AU", "UD", "UA", "DU", "AA", "UU")
# Staged, then changed again in a way that may have undone it. The last is a `git rm --cached`.
_DOUBTFUL = ("MM", "MT", "TM", "TT", "D ??")


def parse_status(listing: bytes) -> dict[str, str]:
    """Return git's two letters for each path; four for a path that it lists twice."""
    codes: dict[str, str] = {}
    for entry in fields(listing):
        # An untracked repository ends in a slash, and would be committed as one entry.
        path = entry[3:].removesuffix("/")
        codes[path] = codes.get(path, "") + entry[:2]
    return codes


def against_head(listing: bytes, compare: Callable[[], bytes]) -> Worktree:
    """Read a status; `compare` is asked for one with nothing staged only if the two columns may cancel out."""
    codes = parse_status(listing)
    if doubtful := [path for path, code in codes.items() if code in _DOUBTFUL]:
        unstaged = parse_status(compare())
        codes |= {path: unstaged.get(path, "  ") for path in doubtful}
    return _worktree(codes, listing)


def against_index(listing: bytes, staged: list[str]) -> Worktree:
    """Read a status from `status_against`, adding the new files that were staged in the real index."""
    codes = {path: code[-2:] if code.endswith(_UNTRACKED) else code[1] for path, code in parse_status(listing).items()}
    return _worktree(codes | dict.fromkeys(staged, "A"), listing)


def status_against(scratch: Git, commit: str) -> bytes:
    """Return the status with the scratch index set to a commit, so that the second column compares with that."""
    settings = [word for setting in _SCRATCH_INDEX for word in ("-c", setting)]
    scratch.run(*settings, "reset", "-q", "--no-refresh", commit, "--", ":/")
    return scratch.run(*settings, *STATUS)


@contextmanager
def scratch_git(git: Git, index: Path, objects: Path) -> Iterator[Git]:
    """Yield a git whose index is a copy and whose new objects are thrown away."""
    import shutil
    import tempfile

    with tempfile.TemporaryDirectory(prefix="gtd-") as directory:
        # With its time, by which git tells which entries it can trust without reading the file.
        if index.exists():
            shutil.copy2(index, f"{directory}/index")
        # With a sparse index, even reads write trees.
        os.makedirs(f"{directory}/objects/info")
        Path(directory, "objects/info/alternates").write_bytes(os.fsencode(objects))
        redirected = {"GIT_INDEX_FILE": f"{directory}/index", "GIT_OBJECT_DIRECTORY": f"{directory}/objects"}
        yield Git(git.directory, git.env | redirected)


def _worktree(codes: dict[str, str], listing: bytes) -> Worktree:
    changes, litter = [], []
    for path in sorted(codes):
        code = codes[path]
        if code == _UNTRACKED or (code.strip()[:1] == "A" and code not in ("AD", *_UNMERGED)):
            if path.endswith(LITTER) and posixpath.basename(path) in LITTER:
                litter.append(path)
            else:
                changes.append(Change("A", path))
        elif code != "AD" and code.strip():
            changes.append(Change("D" if "D" in code else "M", path))
    untracked = frozenset(path for path, code in codes.items() if code == _UNTRACKED)
    conflicts = tuple(path for path, code in codes.items() if code in _UNMERGED)
    return Worktree(tuple(changes), untracked, tuple(litter), (), conflicts, listing)
