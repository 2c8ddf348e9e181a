"""Refs, commits and blobs, through git processes that last as long as one reading."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import Protocol

from gtd.core.values import Commit
from gtd.errors import RepositoryError
from gtd.git.command import Call, Git


class Store(Protocol):
    """The reads that are frequent enough to be worth doing in process."""

    def ref(self, name: str) -> str | None:
        """Return the id that a ref, given in full, comes to."""

    def symbolic_ref(self, name: str) -> str | None:
        """Return the ref that a symbolic ref names, whether or not that exists."""

    def commits(self, tip: str) -> Iterator[Commit]:
        """Yield the first-parent line from `tip` down."""

    def blob(self, commit: str, path: str) -> bytes | None: ...

    def names(self, commit: str, directory: str) -> Sequence[str]: ...


class GitStore:
    """Reads any repository that git can; its processes end with `stack`."""

    def __init__(self, git: Git, stack: ExitStack) -> None:
        self._git = git
        self._stack = stack

    def ref(self, name: str) -> str | None:
        found = self._request(name)
        return found and found[0]

    def symbolic_ref(self, name: str) -> str | None:
        # 128 is how git says that there is no such ref at all; that the repository is readable is known by then.
        return os.fsdecode(self._git.run("symbolic-ref", "-q", name, accept=(0, 1, 128))).strip("\n") or None

    def commits(self, tip: str) -> Iterator[Commit]:
        # Git stops at a full pipe, so it reads little more of an old repository than we do.
        shape = ("--no-commit-header", "--encoding=UTF-8", "--format=%H %T %at %P%n%B%x00")
        call = self._stack.enter_context(self._git.start("rev-list", "--first-parent", *shape, tip, "--"))
        return _parse_commits(call)

    def blob(self, commit: str, path: str) -> bytes | None:
        found = self._entry(commit, path)
        return found[2] if found and found[1] == "blob" else None

    def names(self, commit: str, directory: str) -> Sequence[str]:
        found = self._entry(commit, directory)
        if not found or found[1] != "tree":
            return ()
        entry = rb"\d+ ([^\0]+)\0.{%d}" % (len(commit) // 2)
        return [os.fsdecode(name) for name in re.findall(entry, found[2], re.DOTALL)]

    @cached_property
    def _batch(self) -> Call:
        return self._stack.enter_context(self._git.start("cat-file", "--batch"))

    def _entry(self, commit: str, path: str) -> tuple[str, str, bytes] | None:
        name: str | None = f"{commit}:{path}"
        if "\n" in path or "\r" in path:
            # Requests are lines.
            name = self._git.line("rev-parse", "-q", "--verify", f"{commit}:{path}")
        return self._request(name) if name else None

    def _request(self, name: str) -> tuple[str, str, bytes] | None:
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
        if header.endswith((b" missing\n", b" submodule\n")):
            return None
        found, kind, size = header.decode().split()
        return found, kind, batch.stdout.read(int(size) + 1)[:-1]


def _parse_commits(call: Call) -> Iterator[Commit]:
    pending = b""
    while chunk := os.read(call.stdout.fileno(), 65536):
        *records, pending = (pending + chunk).split(b"\0\n")
        for record in records:
            header, _, message = record.decode(errors="replace").partition("\n")
            commit, tree, time, parents = header.split(" ", 3)
            yield Commit(commit, tree, tuple(parents.split()), int(time or 0), message)
    call.output()
