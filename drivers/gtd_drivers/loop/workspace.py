"""The worktree that a run drives: its engine, off the event loop, and the shell and git that run in it."""

import os
import subprocess
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

import anyio

import gtd
from gtd_drivers.system.children import Child, Sink, run_child

T = TypeVar("T")


class HeadPosition(NamedTuple):
    """Where HEAD is; `branch` is None if it is detached."""

    commit: str
    branch: str | None


class Workspace:
    """Runs things in the engine's worktree with `env`, keeping its own files in `scratch`."""

    def __init__(self, engine: gtd.Engine, env: Mapping[str, str], scratch: Path) -> None:
        self.root = engine.root
        self.git_dir = engine.git_dir
        self.env = env
        self.scratch = scratch
        self._engine = engine

    async def ask(self, question: Callable[[gtd.Engine], T]) -> T:
        """Call the engine in a worker thread."""
        return await anyio.to_thread.run_sync(question, self._engine)

    async def position(self) -> gtd.Position:
        """Return where the process rests now."""
        return (await self.ask(gtd.Engine.status)).position

    def bash(self, script: str, **variables: str) -> Child:
        """Return the child that runs a script, which has to start before the next one is asked for."""
        # In a file, since a command in the script could read the rest of it from stdin.
        file = self.scratch / "script.sh"
        file.write_bytes(script.encode(errors="surrogateescape"))
        return Child(["bash", str(file)], self.root, {**self.env, **variables})

    async def head(self) -> HeadPosition | None:
        """Return where HEAD is, or None if that is a branch with no commit."""
        found = await self._git("rev-parse", "--revs-only", "HEAD", "--symbolic-full-name", "HEAD", "--", or_empty=True)
        commit, _, ref = found.partition("\n")
        return HeadPosition(commit, None if ref == "HEAD" else ref) if commit else None

    async def fold(self, start: HeadPosition, index: int | None) -> bool:
        """Make plain edits of what was committed or staged since; return False if HEAD has moved in another way."""
        head = await self.head()
        if head is None or head.branch != start.branch or not (head == start or await self._is_on_top(head, start)):
            return False
        # A staged file counts as one that a person chose to commit, even if it is a secret.
        if head != start or self.index_stamp() != index:
            await self._reset_index(start.commit)
        if head != start:
            await self._git("update-ref", "-m", "gtd: fold the agent's commits", "HEAD", start.commit, head.commit)
        return True

    def index_stamp(self) -> int | None:
        """Return what tells whether anything has written the index since."""
        return _stamp(self.git_dir / "index")

    def stamps(self, changes: Iterable[gtd.Change]) -> dict[gtd.Change, int | None]:
        """Return what tells whether anything has touched these pending changes since."""
        return {change: _stamp(self.root / change.path) for change in changes}

    async def _is_on_top(self, head: HeadPosition, start: HeadPosition) -> bool:
        chain = await self._git("rev-list", "--parents", f"{start.commit}..{head.commit}", "--")
        parents = [line.split()[1:] for line in chain.splitlines()]
        return [start.commit] in parents and all(len(some) == 1 for some in parents)

    async def _reset_index(self, commit: str) -> None:
        import tenacity

        # An editor that sees a commit takes the index's lock for a moment, and git does not wait for that.
        patiently = tenacity.AsyncRetrying(
            sleep=anyio.sleep, stop=tenacity.stop_after_delay(10), wait=tenacity.wait_fixed(0.1), reraise=True
        )
        await patiently(self._git, "reset", "-q", commit, "--", ".")

    async def _git(self, *args: str, or_empty: bool = False) -> str:
        def run() -> subprocess.CompletedProcess[bytes]:
            # In a session of its own, so that the terminal's Ctrl-C cannot stop it half way.
            return subprocess.run(
                ["git", *args], cwd=self.root, env=self.env, input=b"", capture_output=True, start_new_session=True
            )

        done = await anyio.to_thread.run_sync(run)
        if done.returncode and not or_empty:
            raise gtd.RepositoryError(f"git {args[0]} failed: {done.stderr.decode(errors='replace').strip()}")
        return "" if done.returncode else os.fsdecode(done.stdout).strip()


def head_at(position: gtd.Position) -> HeadPosition:
    """Return where HEAD was when the position was read."""
    return HeadPosition(position.head, position.branch if position.head == position.tip else None)


async def run_for(seconds: float, child: Child, stdout: Sink, stderr: Sink | None = None) -> int | None:
    """Run a child and return its exit status, or None if it had to be ended for taking too long."""
    with anyio.move_on_after(seconds):
        return await run_child(child, stdout, stderr)
    return None


def _stamp(path: Path) -> int | None:
    return path.lstat().st_ctime_ns if os.path.lexists(path) else None
