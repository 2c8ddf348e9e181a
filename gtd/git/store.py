"""Refs, commits and blobs, through git processes that last as long as one reading."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import cached_property
from typing import Protocol

from gtd.core.snapshot import TreeEntry
from gtd.core.values import Commit
from gtd.errors import RepositoryError
from gtd.git.command import GitProcess, ReadOnlyGit
from gtd.git.directories import Directories
from gtd.text import read_file

_FILE_MODES = ("100", "120")


class Store(Protocol):
    """The reads that are frequent enough to be worth doing in process."""

    def ref(self, name: str) -> str | None:
        """Return the id that a ref, given in full, comes to."""

    def symbolic_ref(self, name: str) -> str | None:
        """Return the ref that a symbolic ref names, whether or not that exists."""

    def commits(self, tip: str) -> Iterator[Commit]:
        """Yield the first-parent line from `tip` down."""

    def blob(self, commit: str, path: str) -> bytes | None: ...

    def entries(self, commit: str, directory: str) -> Mapping[str, TreeEntry]: ...


class GitStore:
    """Reads any repository that git can; its processes end with `stack`."""

    def __init__(self, directories: Directories, git: ReadOnlyGit, stack: ExitStack) -> None:
        self._directories = directories
        self._git = git
        self._stack = stack
        self._trees: dict[str, dict[str, TreeEntry]] = {}

    def ref(self, name: str) -> str | None:
        found = self._request(name)
        return found and found[0]

    def symbolic_ref(self, name: str) -> str | None:
        _, git_dir, common_dir = self._directories
        file = (common_dir if name.startswith("refs/heads/") else git_dir) / name
        if not (file.is_symlink() or (common_dir / "reftable").exists()):
            # A symbolic ref is never packed, so its file spares a process.
            content = os.fsdecode(read_file(file) or b"")
            return content.removeprefix("ref:").strip(" \n") if content.startswith("ref:") else None
        # 128 is how git says that there is no such ref at all; that the repository is readable is known by then.
        return os.fsdecode(self._git.run("symbolic-ref", "-q", name, accept=(0, 1, 128))).strip("\n") or None

    def commits(self, tip: str) -> Iterator[Commit]:
        # Git stops at a full pipe, so it reads little more of an old repository than we do.
        shape = ("--no-commit-header", "--encoding=UTF-8", "--format=%H %T %at %P%n%B%x00")
        call = self._stack.enter_context(self._git.start("rev-list", "--first-parent", *shape, tip, "--"))
        return _parse_commits(call)

    def blob(self, commit: str, path: str) -> bytes | None:
        mode, found = self._entry(commit, path)
        return self._object(found) if mode.startswith(_FILE_MODES) else None

    def entries(self, commit: str, directory: str) -> Mapping[str, TreeEntry]:
        if directory and not (entry := self._entry(commit, directory)).is_directory:
            return {}
        tree = entry.id if directory else f"{commit}^{{tree}}"
        if tree not in self._trees:
            rows = re.findall(rb"0*(\d+) ([^\0]+)\0(.{%d})" % (len(commit) // 2), self._object(tree), re.DOTALL)
            self._trees[tree] = {os.fsdecode(name): TreeEntry(mode.decode(), found.hex()) for mode, name, found in rows}
        return self._trees[tree]

    @cached_property
    def _batch(self) -> GitProcess:
        return self._stack.enter_context(self._git.start("cat-file", "--batch"))

    def _entry(self, commit: str, path: str) -> TreeEntry:
        # Tree by tree: asked for `<commit>:<path>`, git says "missing" of an absent file and of a lost object alike.
        directory, _, name = path.rpartition("/")
        return self.entries(commit, directory).get(name, TreeEntry("", ""))

    def _object(self, name: str) -> bytes:
        if not (found := self._request(name)):
            raise RepositoryError(f"cannot read {name} from the repository", "`git fsck` says what is damaged.")
        return found[1]

    def _request(self, name: str) -> tuple[str, bytes] | None:
        batch = self._batch
        try:
            os.write(batch.stdin.fileno(), os.fsencode(name) + b"\n")
        except BrokenPipeError:
            header = b""
        else:
            header = batch.stdout.readline()
        if not header:
            batch.output()
            raise RepositoryError(f"git cat-file ended before it had read {name}")
        if header.endswith(b" missing\n"):
            return None
        found, _, size = header.decode().split()
        return found, batch.stdout.read(int(size) + 1)[:-1]


def _parse_commits(call: GitProcess) -> Iterator[Commit]:
    pending = b""
    with call:
        while chunk := os.read(call.stdout.fileno(), 65536):
            *records, pending = (pending + chunk).split(b"\0\n")
            for record in records:
                header, _, message = record.decode(errors="replace").partition("\n")
                commit, tree, time, parents = header.split(" ", 3)
                yield Commit(commit, tree, tuple(parents.split()), int(time or 0), message)
        call.output()
