"""What an action at a gate has to tell a run in another process, and no steering file can say."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import anyio

from gtd_drivers.system.files import write_atomically

_POLL_SECONDS = 0.1


class GateSignals:
    """Two files in a worktree's git dir: one says that a gate is accepted, the other that a run waits."""

    def __init__(self, git_dir: Path) -> None:
        self._accepted = git_dir / "gtd-gate.accepted"
        self._waiting = git_dir / "gtd-gate.waiting"

    def accept(self, tip: str) -> None:
        """Record that a person wants to go on from this tip with nothing changed."""
        write_atomically(self._accepted, tip)

    def is_accepted(self, tip: str) -> bool:
        return self._accepted.exists() and self._accepted.read_text() == tip

    def take_acceptance(self, tip: str) -> bool:
        """Return whether this tip was accepted, which counts once."""
        accepted = self.is_accepted(tip)
        self._accepted.unlink(missing_ok=True)
        return accepted

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Have `woken` see every `wake` from now on."""
        write_atomically(self._waiting, str(os.getpid()))
        try:
            yield
        finally:
            self.wake()

    def has_listener(self) -> bool:
        """Return whether a living process is `listening`."""
        import psutil

        try:
            return psutil.pid_exists(int(self._waiting.read_text()))
        except FileNotFoundError:
            return False

    async def woken(self) -> None:
        """Return once someone has called `wake`."""
        while self._waiting.exists():  # noqa: ASYNC110
            await anyio.sleep(_POLL_SECONDS)

    def wake(self) -> None:
        """Let a run that waits go on."""
        self._waiting.unlink(missing_ok=True)
