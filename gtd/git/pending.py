"""Asking git what is pending, and looking closer wherever its status is not what a commit would record."""

import os
import posixpath
import re
from collections.abc import Collection
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path, PurePosixPath

from gtd.core.snapshot import Head, Worktree
from gtd.git import worktree
from gtd.git.command import GitProcess, ReadOnlyGit, fields
from gtd.git.directories import Directories
from gtd.git.store import Store
from gtd.git.worktree import DELETED, DOUBTFUL, MODIFIED, STAGED_NEW, UNCHANGED, Scratch
from gtd.text import MAX_FILE_BYTES, read_file

# For more modified files than this, asking git about them all is quicker than looking at each.
_MANY = 50


class Pending:
    """The pending changes of one reading."""

    def __init__(self, directories: Directories, git: ReadOnlyGit, store: Store) -> None:
        self._directories = directories
        self._git = git
        self._store = store
        # With a sparse index, even a status may write trees.
        self.sparse = (directories.git_dir / "info/sparse-checkout").exists()
        self._status: GitProcess | None = None

    def start(self, stack: ExitStack) -> None:
        """Set git to work on the status, while the rest is read."""
        # In the window, where HEAD is detached, the status is taken on another index.
        if not self.sparse and self._store.symbolic_ref("HEAD"):
            self._status = stack.enter_context(self._git.start(*worktree.STATUS))

    def read(self, head: Head, authored: Collection[str]) -> Worktree:
        """Return how the working tree differs from the tip."""
        if head.in_window:
            return self._in_window(head)
        if self.sparse:
            with self._scratch() as scratch:
                listing = scratch.status()
        else:
            listing = self._status.output() if self._status else self._git.run(*worktree.STATUS)
        found = self._settled(worktree.parse_status(listing), listing, head.tip, authored)
        return found._replace(index_only=bool(worktree.edited_since_staged(listing)))

    def against(self, commit: str) -> Worktree:
        """Return how the working tree differs from any commit."""
        with self._scratch() as scratch:
            return self._settled(*scratch.status_against(commit), commit)

    def is_unwatched(self, path: str) -> bool:
        with self._scratch() as scratch:
            return scratch.is_unwatched(path)

    def ignored(self, commit: str) -> list[str]:
        """Return the ignored paths that a commit lacks; a folder ends in a slash."""
        with self._scratch() as scratch:
            _, listing = scratch.status_against(commit, "--ignored=matching")
        return [entry[3:] for entry in fields(listing) if entry.startswith(worktree.IGNORED)]

    def _in_window(self, head: Head) -> Worktree:
        with self._scratch() as scratch:
            # What the base has is in the index because the window put it there, not because the reviewer did.
            staged = [path for path, blob in scratch.staged(head.tip, "AMT").items() if self._id(head.id, path) != blob]
            index_only = bool(staged) and not worktree.edited_since_staged(scratch.status()).isdisjoint(staged)
            codes, listing = scratch.status_against(head.tip)
        for path in staged:
            if os.path.lexists(self._directories.root / path) and not self._id(head.tip, path):
                codes[path] = STAGED_NEW
        return self._settled(codes, listing, head.tip)._replace(index_only=index_only)

    def _settled(self, codes: dict[str, str], listing: bytes, commit: str, authored: Collection[str] = ()) -> Worktree:
        # A file that was only announced with `git add -N`, and then removed, is listed as deleted.
        codes |= {path: UNCHANGED for path, code in codes.items() if code == DELETED and not self._id(commit, path)}
        # A file whose size changed is listed unread, though a filter or its line ends may be all the difference.
        modified = [path for path, code in codes.items() if code == MODIFIED]
        doubtful = modified if len(modified) > _MANY else [path for path in modified if self._may_convert(commit, path)]
        if doubtful := doubtful + [path for path, code in codes.items() if code in DOUBTFUL]:
            with self._scratch() as scratch:
                codes |= scratch.compare(commit, doubtful)
        found = worktree.classify(codes, listing, authored)
        edited = (change for change in found.changes if change.status != "D")
        return found._replace(
            submodules=tuple(c for c in edited if os.path.exists(f"{self._directories.root}/{c.path}/.git"))
        )

    def _may_convert(self, commit: str, path: str) -> bool:
        root, env = self._directories.root, self._git.env
        attributes = (
            *(root / parent / ".gitattributes" for parent in PurePosixPath(path).parents),
            self._directories.common_dir / "info/attributes",
            Path(env.get("XDG_CONFIG_HOME") or f"{env.get('HOME', '')}/.config", "git/attributes"),
        )
        if any(re.search(rb"filter=|encoding=|\bident\b", read_file(file) or b"") for file in attributes):
            return True
        if (root / path).is_symlink() or (found := read_file(root / path)) is None:
            return False
        return len(found) > MAX_FILE_BYTES or self._store.blob(commit, path) in (found, found.replace(b"\r\n", b"\n"))

    def _id(self, commit: str, path: str) -> str | None:
        directory, name = posixpath.split(path)
        entry = self._store.entries(commit, directory).get(name)
        return entry.id if entry else None

    def _scratch(self) -> AbstractContextManager[Scratch]:
        index = self._git.env.get("GIT_INDEX_FILE") or self._directories.git_dir / "index"
        return worktree.scratch(self._git, self._directories.root / index, self._directories.common_dir / "objects")
