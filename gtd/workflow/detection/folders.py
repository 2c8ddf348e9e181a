"""A project's folders, each listed at most once and only when it is asked about."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

from gtd.text import read_file

MAX_ENTRIES = 10_000
"""How many names one walk reads, however large the project is."""
LIKELY = frozenset("api app apps backend client frontend libs packages server services src test tests ui web".split())  # noqa: SIM905
# Hidden folders, and those with what is built, borrowed or only shown.
FOREIGN = (
    r"(?i)[\W_].*|(?:doc|example|sample|demo|template|fixture|bench|benchmark|dep)s?|benches|fuzz|testdata|website"
    r"|node_modules|vendor(?:ed)?|third.?party|extern(?:al)?|v?env|build|dist|target"
)


class ProjectFiles(Protocol):
    """A project's files, on disk or in a commit."""

    def names(self, directory: str) -> Sequence[str]:
        """Return the entries of a directory ("" is the root), or none if it is absent."""

    def read(self, path: str) -> bytes | None:
        """Return a file's bytes, or None if it is absent."""


class DirectoryFiles:
    """The files under a directory on disk. As in a commit, links and other repositories are not entered."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def names(self, directory: str) -> Sequence[str]:
        path = self._path / directory
        if not os.access(path, os.R_OK | os.X_OK) or not path.is_dir():
            return ()
        return () if directory and (path.is_symlink() or (path / ".git").exists()) else os.listdir(path)

    def read(self, path: str) -> bytes | None:
        return read_file(self._path / path)


class Folder:
    """One folder of a project; `path` is empty for the root."""

    def __init__(self, files: ProjectFiles, path: str = "", parent: "Folder | None" = None) -> None:
        self.path = path
        self.name = path.rpartition("/")[2]
        self.lineage: tuple[Folder, ...] = (self, *(parent.lineage if parent else ()))
        """This folder and those above it, nearest first."""
        self._files = files
        self._children: dict[str, Folder] = {}

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(self._files.names(self.path))

    def __truediv__(self, name: str) -> "Folder":
        if name not in self._children:
            self._children[name] = Folder(self._files, self._inside(name), self)
        return self._children[name]

    def has(self, *names: str) -> bool:
        return not self.names.isdisjoint(names)

    def matching(self, pattern: str) -> list[str]:
        return sorted(filter(re.compile(pattern).fullmatch, self.names))

    def text(self, *names: str) -> str:
        """Return the text of those of the files that are here, one after the other."""
        found = (self._files.read(self._inside(name)) or b"" for name in names if name in self.names)
        return "\n".join(data.decode("utf-8-sig", "replace") for data in found).replace("\r\n", "\n")

    def walk(self, depth: int, enters: Callable[["Folder"], bool] = lambda _: True) -> Iterator["Folder"]:
        """Yield this folder and the project's own below it: the nearest first, and of those the likeliest."""
        yield self
        pending, entries = deque([(self, depth)]), 0
        while pending:
            parent, levels = pending.popleft()
            for name in sorted(parent.names, key=lambda name: (name not in LIKELY, name)):
                if entries > MAX_ENTRIES:
                    return
                if re.fullmatch(FOREIGN, name):
                    continue
                child = parent / name
                entries += 1 + len(child.names)
                if child.names and enters(child):
                    yield child
                    pending += [(child, levels - 1)] if levels > 1 else []

    def _inside(self, name: str) -> str:
        return f"{self.path}/{name}" if self.path else name


class Suite(NamedTuple):
    """A command to run in a folder."""

    command: str
    has_tests: bool = True
    """False if only a manifest speaks for it."""
    covers: Callable[[Folder], bool] = lambda _: False
    """Whether it also runs the tests of its own kind in a folder further down."""


def is_named(folder: Folder, text: str) -> bool:
    """Return whether a script or a setting names the folder, or one that holds it."""
    return any(re.search(rf"(?<![\w-]){re.escape(at.name)}(?![\w-])", text) for at in folder.lineage[:-1])
