"""The one way that a driver runs a child process, so that neither it nor its descendants outlive their owner."""

import math
import os
import signal
import subprocess
from collections.abc import AsyncIterable, AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

import anyio
import anyio.lowlevel
from anyio.abc import ByteReceiveStream, Process, TaskGroup

import gtd
from gtd_drivers.system.descendants import Descendants
from gtd_drivers.system.environment import worktree_marker
from gtd_drivers.system.tasks import task_group

GRACE_SECONDS = 3.0
MAX_LINE_BYTES = 64 * 1024 * 1024

Sink = Callable[[bytes], object]


class CannotStart(gtd.GtdError, OSError):
    """The program is missing, is not executable, or cannot be given its arguments or environment."""


class Child(NamedTuple):
    """A program to run, with the text or the stream that it gets on stdin."""

    argv: Sequence[str]
    cwd: Path
    env: Mapping[str, str]
    stdin: str | AsyncIterable[bytes] = ""
    spare_daemons: bool = False
    """Whether what it leaves running when it exits by itself may stay, as a signer's agent should after a commit."""
    grace: float = GRACE_SECONDS
    """Seconds to wait at each stage of ending it."""


class Lines:
    """A sink that hands on the lines that begin with `start`, split at `\\n` alone, unless longer than `limit`."""

    def __init__(self, on_line: Sink, start: bytes = b"", limit: int = MAX_LINE_BYTES) -> None:
        self._on_line = on_line
        self._start = start
        self._limit = limit
        self._unfinished: IO[bytes] | None = None

    def __call__(self, chunk: bytes) -> None:
        *ended, rest = chunk.split(b"\n")
        if ended and self._unfinished:
            self._keep(ended.pop(0))
            self.flush()
        for line in ended:
            if line.startswith(self._start) and 0 < len(line) <= self._limit:
                self._on_line(line)
        if rest:
            self._keep(rest)

    def flush(self) -> None:
        """End the current line; call it when the output has ended."""
        line, self._unfinished = self._unfinished, None
        if line:
            with line:
                size = line.tell()
                line.seek(0)
                if size <= self._limit and line.read(len(self._start)) == self._start:
                    line.seek(0)
                    self._on_line(line.read())

    def _keep(self, piece: bytes) -> None:
        # A long line waits on disk, so that one which is dropped in the end has taken no memory.
        self._unfinished = self._unfinished or SpooledTemporaryFile(max_size=1024 * 1024)  # noqa: SIM115
        if self._unfinished.tell() <= self._limit:
            self._unfinished.write(piece)


class Tail:
    """A sink that keeps only the last `limit` bytes."""

    def __init__(self, limit: int = 8192) -> None:
        self._limit = limit
        self.data = b""

    def __call__(self, chunk: bytes) -> None:
        self.data = (self.data + chunk)[-self._limit :]

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace").strip()


def tee(*sinks: Sink) -> Sink:
    """Return a sink that feeds all of these."""

    def feed(chunk: bytes) -> None:
        for sink in sinks:
            sink(chunk)

    return feed


async def run_child(
    child: Child, stdout: Sink, stderr: Sink | None = None, answered: Callable[[], bool] = lambda: False
) -> int:
    """Run a child to its end and return its exit status, which is negative after a signal.

    Without `stderr`, both streams go to `stdout` in the order written. While `answered()` holds, the child has only
    its grace left, and being ended for that counts as status 0. Cancellation ends the child and all its descendants;
    the sinks still get their last words.
    """
    await anyio.lowlevel.checkpoint_if_cancelled()
    running = _Supervisor(child, answered)
    # In a task of its own, where shields hold even against asyncio's `Task.cancel`.
    async with task_group() as tasks:
        tasks.start_soon(running.supervise, tasks, stdout, stderr)
    return running.status


class _Supervisor:
    """A child from its start until its family is gone and its pipes are empty."""

    status: int
    _process: Process
    _descendants: Descendants

    def __init__(self, child: Child, answered: Callable[[], bool]) -> None:
        self._child = child
        self._answered = answered
        self._patience = anyio.CancelScope()
        self._outstayed = False
        self._readers: list[tuple[anyio.CancelScope, anyio.Event]] = []

    async def supervise(self, tasks: TaskGroup, stdout: Sink, stderr: Sink | None) -> None:
        # Shielded, because on a busy event loop the child is well under way before we are handed it.
        with anyio.CancelScope(shield=True):
            await self._start(merge=stderr is None)
        feeding = anyio.CancelScope()
        try:
            tasks.start_soon(self._feed, feeding)
            for pipe, sink in ((self._process.stdout, stdout), (self._process.stderr, stderr)):
                if pipe and sink:
                    # Shielded, because an interrupted agent still reports what it has spent.
                    self._readers.append((anyio.CancelScope(shield=True), anyio.Event()))
                    tasks.start_soon(self._drain, pipe, sink, *self._readers[-1])
            await self._wait()
        finally:
            feeding.cancel()
            for scope, _ in self._readers:
                scope.cancel()
            with anyio.CancelScope(shield=True):
                await self._process.aclose()
                status = await self._process.wait()
                self.status = 0 if self._outstayed else status

    async def _start(self, merge: bool) -> None:
        child, marker = self._child, f"GTD_CHILD_{os.urandom(8).hex()}"
        self._descendants = Descendants(marker)
        if not child.spare_daemons:
            self._descendants.note_strangers()
        try:
            self._process = await anyio.open_process(
                child.argv,
                cwd=child.cwd,
                env={**child.env, marker: "1"},
                stderr=subprocess.STDOUT if merge else subprocess.PIPE,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
            raise CannotStart(f"cannot start {child.argv[0]}: {cause}") from error
        self._descendants.session = self._process.pid

    async def _feed(self, scope: anyio.CancelScope) -> None:
        stdin = self._process.stdin
        assert stdin
        # A child is free not to read its input.
        with scope, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError, ConnectionError):
            async with stdin:
                if not isinstance(self._child.stdin, str):
                    async for chunk in self._child.stdin:
                        await stdin.send(chunk)
                elif self._child.stdin:
                    await stdin.send(self._child.stdin.encode(errors="surrogateescape"))

    async def _wait(self) -> None:
        spared = False
        try:
            with self._patience:
                await self._process.wait()
                await self._emptied()
                spared = self._child.spare_daemons
            self._outstayed = self._process.returncode is None
        finally:
            if not spared:
                with anyio.CancelScope(shield=True):
                    await self._end()
                    await self._emptied()

    async def _drain(self, pipe: ByteReceiveStream, sink: Sink, scope: anyio.CancelScope, emptied: anyio.Event) -> None:
        try:
            with scope, suppress(anyio.ClosedResourceError):
                async for chunk in pipe:
                    sink(chunk)
                    deadline = min(self._patience.deadline, anyio.current_time() + self._child.grace)
                    self._patience.deadline = deadline if self._answered() else math.inf
        finally:
            emptied.set()

    async def _emptied(self) -> None:
        # Something that the child left behind may hold a pipe open for ever.
        with anyio.move_on_after(self._child.grace):
            for _, emptied in self._readers:
                await emptied.wait()

    async def _end(self) -> None:
        try:
            if self._process.returncode is None:
                # Listed first: once a parent is gone, nothing but the marker ties its children to us.
                await self._descendants.members()
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._process.pid, signal.SIGINT)
                with anyio.move_on_after(self._child.grace):
                    await self._process.wait()
        finally:
            await self._descendants.end(self._child.grace)


@asynccontextmanager
async def sole_parent(git_dir: Path) -> AsyncIterator[None]:
    """End what a killed driver left running in this worktree; enter it with the worktree's lock held."""
    # The file outlasts only a driver that had no chance to tidy up, which spares all others the search.
    running = git_dir / "gtd-loop.running"
    if running.exists():
        await Descendants(worktree_marker(git_dir)).end(GRACE_SECONDS)
    running.touch()
    try:
        yield
    finally:
        running.unlink(missing_ok=True)
