"""Finding and ending everything that a child process started, wherever it has moved to."""

import os
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import anyio

if TYPE_CHECKING:
    from psutil import Process

_POLL_SECONDS = 0.02
# A process that is stuck in the kernel outlasts even SIGKILL.
_KILL_SECONDS = 10.0
# Process ids are handed out in a cycle, which takes longer than this to come round.
_NO_REUSE_SECONDS = 5.0


class Descendants:
    """The processes that have the variable `marker` or are in `session`, and all their descendants."""

    def __init__(self, marker: str) -> None:
        self.session: int | None = None
        self._marker = marker
        self._known: frozenset[Process] = frozenset()
        self._strangers: Sequence[int] = ()
        self._strangers_until = 0.0

    def note_strangers(self) -> None:
        """Before the first member starts, list what runs already, which makes the search after a brief child cheap."""
        import psutil

        self._strangers, self._strangers_until = psutil.pids(), time.time() + _NO_REUSE_SECONDS

    async def members(self) -> "frozenset[Process]":
        """Return the living members; one that was seen once stays a member when it is orphaned."""
        self._known = await anyio.to_thread.run_sync(self._search)
        return self._known

    async def end(self, grace: float) -> None:
        """Return when every member has exited, by SIGTERM if that is enough."""
        for number, seconds in ((signal.SIGTERM, grace), (signal.SIGKILL, _KILL_SECONDS)):
            signalled: frozenset[Process] = frozenset()
            deadline = anyio.current_time() + seconds
            while members := await self.members():
                _send(number, members - signalled)
                signalled |= members
                if anyio.current_time() > deadline:
                    break
                await anyio.sleep(_POLL_SECONDS)
            else:
                return

    def _search(self) -> "frozenset[Process]":
        import psutil

        parents: dict[Process, int] = {}
        generation = set()
        for pid in _pids_but(self._strangers if time.time() < self._strangers_until else ()):
            with suppress(psutil.Error, OSError), (process := psutil.Process(pid)).oneshot():
                if process.status() != psutil.STATUS_ZOMBIE:
                    parents[process] = process.ppid()
                    if process in self._known or os.getsid(pid) == self.session or self._marker in process.environ():
                        generation.add(process)
        members: set[Process] = set()
        while generation:
            members |= generation
            pids = {process.pid for process in generation}
            generation = {process for process, parent in parents.items() if parent in pids} - members
        return frozenset(members)


def _pids_but(strangers: Sequence[int]) -> Iterator[int]:
    import psutil

    # This driver may itself have been started from something that a killed one left behind.
    seen = set(strangers) or {os.getpid(), *(parent.pid for parent in psutil.Process().parents())}
    # More than once, because a daemon may fork and exit between being listed and being looked at.
    for _ in range(3):
        fresh = set(psutil.pids()) - seen
        seen |= fresh
        yield from fresh


def _send(number: int, processes: "frozenset[Process]") -> None:
    import psutil

    for process in processes:
        # psutil checks that the id has not passed to another process since it was listed.
        with suppress(psutil.Error):
            process.send_signal(number)
