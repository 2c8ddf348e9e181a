"""The worktree that a run drives: its engine and its git, off the event loop, and the shell that runs in it."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar, TypeVarTuple

import anyio

import gtd
from gtd_drivers.system.children import Child, Sink, run_child
from gtd_drivers.system.environment import without_git_locations
from gtd_drivers.system.git import Git

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


class Workspace:
    """Runs things in the engine's worktree with `env`, keeping its own files in `scratch`."""

    def __init__(self, engine: gtd.Engine, env: Mapping[str, str], scratch: Path) -> None:
        self.root = engine.root
        self.git_dir = engine.git_dir
        self.common_dir = engine.common_dir
        self.env = env
        self.scratch = scratch
        self._engine = engine

    async def ask(self, question: Callable[[gtd.Engine], T]) -> T:
        """Call the engine in a worker thread."""
        return await anyio.to_thread.run_sync(question, self._engine)

    async def git(self, *arguments: str) -> str:
        """Return what a git command prints, running it in a worker thread."""
        return await Git(self.root, self.env).in_thread(*arguments)

    async def with_git(self, work: Callable[[Git, *Arguments], T], *arguments: *Arguments) -> T:
        """Call a function that takes this worktree's git, in a worker thread."""
        return await anyio.to_thread.run_sync(lambda: work(Git(self.root, self.env), *arguments))

    async def position(self) -> gtd.Position:
        """Return where the process rests now."""
        return await self.ask(gtd.Engine.position)

    def bash(self, script: str, **variables: str) -> Child:
        """Return the child that runs a script, which has to start before the next one is asked for."""
        # In a file, since a command in the script could read the rest of it from stdin.
        file = self.scratch / "script.sh"
        file.unlink(missing_ok=True)  # Some file systems flush a file that is overwritten.
        file.write_bytes(script.encode(errors="surrogateescape"))
        return Child(["bash", str(file)], self.root, {**self.env, **variables})

    def stamp(self, path: str | Path) -> int | None:
        """Return what tells whether anything has touched a file since."""
        file = self.root / path
        return file.lstat().st_ctime_ns if os.path.lexists(file) else None

    def stamps(self, changes: Iterable[gtd.Change]) -> dict[gtd.Change, int | None]:
        return {change: self.stamp(change.path) for change in changes}


async def open_engine(path: str | os.PathLike[str], env: Mapping[str, str]) -> gtd.Engine:
    """Return the engine for a worktree, seeing the repository as the scripts that it prints will."""
    return await anyio.to_thread.run_sync(lambda: gtd.Engine(path, without_git_locations(env), cached=True))


@contextmanager
def scratch_folder(git_dir: Path) -> Iterator[Path]:
    """Yield an empty folder to the holder of the worktree's lock. It has one name, so a killed run's is cleared too."""
    folder = git_dir / "gtd-scratch"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


async def run_for(seconds: float, child: Child, stdout: Sink, stderr: Sink | None = None) -> int | None:
    """Run a child and return its exit status, or None if it had to be ended for taking too long."""
    with anyio.move_on_after(seconds):
        return await run_child(child, stdout, stderr)
    return None
