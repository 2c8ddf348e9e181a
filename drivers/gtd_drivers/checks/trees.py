"""The code of a working tree as a git tree, and trees made from others, without touching the person's index."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import gtd
from gtd_drivers.system.git import Git

# The person's settings would have git write beside their index, or start their programs, for an index of ours.
PLAIN = ("-c", "core.splitIndex=false", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null")


class Listing(NamedTuple):
    """What `git status` shows outside the steering files; an ignored folder is one entry, ending in a slash."""

    changed: tuple[str, ...]
    ignored: tuple[str, ...]
    edited_submodules: tuple[str, ...]


class Blob(NamedTuple):
    """A tree's entry; both fields are zeros for a file that is absent."""

    mode: str
    id: str

    @property
    def exists(self) -> bool:
        return bool(int(self.mode))


Changes = dict[str, tuple[Blob, Blob]]
"""For each path that differs between two trees, its old and its new entry."""


def _is_under(path: str, folders: Iterable[str]) -> bool:
    return any(f"{path}/".startswith(f"{folder.rstrip('/')}/") for folder in folders)


def list_worktree(git: Git, steering: Sequence[str] = ()) -> Listing:
    changed, ignored, submodules = [], [], []
    options = "--porcelain=v2", "-z", "-uall", "--no-renames", "--ignored=matching", "--ignore-submodules=none"
    for entry in git.names("--no-optional-locks", "status", *options):
        *fields, path = entry.split(" ", {"1": 8, "u": 10}.get(entry[0], 1))
        if entry[0] == "#" or _is_under(path, steering):
            continue
        if entry[0] == "!":
            ignored.append(path)
        elif entry[0] == "?":
            # A folder is listed only if it is a repository, which no landing takes.
            changed += [] if gtd.is_litter(path) or path.endswith("/") else [path]
        else:
            changed.append(path)
            # Git calls a submodule modified for litter too.
            if (
                fields[2].startswith("S")
                and fields[2][2:] != ".."
                and list_worktree(git.at(git.directory / path)).changed
            ):
                submodules.append(path)
    return Listing(tuple(changed), tuple(ignored), tuple(submodules))


def snapshot(git: Git, tip: str, changed: Sequence[str]) -> str:
    """Return `tip`, or else a tree that has these paths as they are on disk."""
    if not changed:
        return tip
    with _index_of(git, tip) as draft:
        paths = "".join(f"{path}\0" for path in changed)
        draft(*PLAIN, "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=paths)
        return draft(*PLAIN, "write-tree")


def overlay(git: Git, base: str, files: Mapping[str, Blob]) -> str:
    """Return the tree of `base` with these entries in place of its own."""
    with _index_of(git, base) as draft:
        entries = "".join(f"{blob.mode} {blob.id}\t{path}\0" for path, blob in files.items())
        draft(*PLAIN, "update-index", "-z", "--index-info", stdin=entries)
        return draft(*PLAIN, "write-tree")


def differences(git: Git, old: str, new: str, steering: Sequence[str] = ()) -> Changes:
    """Return what differs, steering files aside."""
    if old == new:
        return {}
    fields = git.names("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", old, new, "--")
    found = {}
    for entry, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, _ = entry[1:].split()
        if not _is_under(path, steering):
            found[path] = Blob(old_mode, old_id), Blob(new_mode, new_id)
    return found


@contextmanager
def _index_of(git: Git, tree: str) -> Iterator[Git]:
    import tempfile

    with tempfile.TemporaryDirectory(prefix="gtd-index-") as folder:
        draft = git.with_env(GIT_INDEX_FILE=str(Path(folder, "index")))
        draft(*PLAIN, "read-tree", tree)
        yield draft
