"""One worktree, read again only when something in it has changed."""

import posixpath
import time
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import anyio

import gtd
from gtd_drivers.loop.gates.signals import GateSignals
from gtd_drivers.system.git import Git
from gtd_drivers.system.lock import is_held
from gtd_drivers.web import documents
from gtd_drivers.web.documents import Document
from gtd_drivers.web.watch import Watch

T = TypeVar("T")

# A landing passes through states that look like faults. One is believed when nothing has moved for this long.
SETTLING_SECONDS = 1.0

_GIT_FILES = ("", "HEAD", "index", "logs/HEAD", "refs/worktree/gtd", "reftable")


class Follower:
    """Keeps the page's account of the worktree around a directory, which need not be a repository yet."""

    def __init__(self, directory: Path, env: Mapping[str, str]) -> None:
        self.directory = directory
        self.env = env
        self._lock = anyio.Lock()
        self._watches: tuple[Watch, ...] = ()
        self._config_files: tuple[Path, ...] = ()
        self._running = False
        self._read_at = 0.0
        self._latest: Document | None = None
        self._believed: Document | None = None

    @cached_property
    def engine(self) -> gtd.Engine:
        return gtd.Engine(self.directory, self.env, cached=True)

    @property
    def git(self) -> Git:
        return Git(self.engine.root, self.env)

    @property
    def git_dir(self) -> Path | None:
        """The worktree's git dir, once it has been found."""
        return self.engine.git_dir if "engine" in vars(self) else None

    async def ask(self, question: Callable[[gtd.Engine], T]) -> T:
        """Put a question to the engine, which takes one at a time."""
        async with self._lock:
            return await anyio.to_thread.run_sync(lambda: question(self.engine))

    async def now(self, *, afresh: bool = False) -> Document | None:
        """Return how things stand: the same object for as long as they do, and None until that is known."""
        async with self._lock:
            await anyio.to_thread.run_sync(self._catch_up, afresh)
            return self._believed

    def _catch_up(self, afresh: bool) -> None:
        running = self.git_dir is not None and is_held(self.git_dir)
        if afresh or running != self._running or not self._watches or any(map(Watch.changed, self._watches)):
            self._latest, self._read_at = self._read(), time.monotonic()
        if not (self._latest and self._latest.get("problem")) or time.monotonic() - self._read_at > SETTLING_SECONDS:
            self._believed = self._latest or self._believed

    def _read(self) -> Document | None:
        """Watch first and read then, so that no change falls between the two."""
        self._watches = (Watch([self.directory, self.directory / ".git"]),)
        try:
            self._running = is_held(self.engine.git_dir)
            self._watches = (Watch(self._state_files()),)
            # What is in the tree while a loop works is work in progress, which the page does not show.
            if not self._running or GateSignals(self.engine.git_dir).has_listener():
                self._watches += (Watch(self._tree_files()),)
            if (files := self.engine.config().files) != self._config_files:
                self._config_files = files
                self._watches += (Watch(files),)
            return documents.now(self.engine, self.git, running=self._running)
        except (gtd.GtdError, OSError) as error:
            if self._running and not isinstance(error, gtd.ConfigError):
                return None  # If it is real, the loop stops for it.
            return {"problem": documents.problem(error)}

    def _state_files(self) -> Iterator[Path]:
        root, git_dir = self.engine.root, self.engine.git_dir
        yield from (git_dir / name for name in _GIT_FILES)
        yield gtd.note_path(git_dir).parent
        yield from self._config_files
        # A config that has never loaded cannot say where its files are.
        yield from (file for folder in (root, *root.parents) for file in folder.glob(".gtdrc*"))

    def _tree_files(self) -> Iterator[str]:
        names = set(self.git.names("ls-files", "-z", "--cached", "--others", "--exclude-standard"))
        folders = {""}
        for name in names:
            folder = name
            while (folder := posixpath.dirname(folder)) not in folders:
                folders.add(folder)
        return (f"{self.engine.root}/{name}" for name in names | folders)
