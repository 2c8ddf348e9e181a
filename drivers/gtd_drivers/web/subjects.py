"""What a page can be about: a worktree that it only shows, or one whose loop it drives."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Literal, Protocol

import anyio

import gtd
from gtd_drivers.events import Outcome
from gtd_drivers.loop.gates.signals import GateSignals
from gtd_drivers.system.tasks import task_group
from gtd_drivers.web import documents
from gtd_drivers.web.documents import Document
from gtd_drivers.web.follower import Follower

Command = Literal["go-on", "accept-stop", "stop", "merge"]


class Subject(Protocol):
    """`job` is the name of a fleet's job, and None elsewhere."""

    acts: bool
    """Whether the page has controls."""

    async def overview(self, job: str | None) -> Document:
        """Return the project's name, whether this command is `driving`, and any `jobs`; it is asked all the time."""

    async def follower(self, job: str | None) -> Follower: ...

    async def history(self, job: str | None) -> gtd.Log: ...

    async def command(self, job: str | None, command: Command) -> None: ...


class ShownWorktree:
    """The subject of `gtd visualize`."""

    acts = False

    def __init__(self, directory: Path, env: Mapping[str, str]) -> None:
        self._follower = Follower(directory, env)

    async def overview(self, job: str | None) -> Document:
        root = self._follower.engine.root if self._follower.git_dir else self._follower.directory
        return {"project": root.name, "acts": self.acts}

    async def follower(self, job: str | None) -> Follower:
        return self._follower

    async def history(self, job: str | None) -> gtd.Log:
        return await self._follower.ask(gtd.Engine.log)

    async def command(self, job: str | None, command: Command) -> None:
        raise gtd.UsageError(f"this page cannot {command.replace('-', ' ')}")


class DrivenWorktree(ShownWorktree):
    """The subject of `gtd-loop --web`. Between two runs it holds no lock, so another terminal may take over."""

    acts = True

    def __init__(self, directory: Path, env: Mapping[str, str]) -> None:
        super().__init__(directory, env)
        self._run: anyio.CancelScope | None = anyio.CancelScope()
        self._wanted = anyio.Event()
        self._accepts = False
        self._failure: Document | None = None

    async def overview(self, job: str | None) -> Document:
        return await super().overview(job) | {"driving": self._run is not None, "failure": self._failure}

    async def command(self, job: str | None, command: Command) -> None:
        if command == "merge":
            await super().command(job, command)
        elif command == "stop":
            if not self._run:
                raise gtd.UsageError("this command has no run to stop", "Stop one from the terminal that started it.")
            self._run.cancel()
        elif not self._run:
            self._run, self._accepts, self._failure = anyio.CancelScope(), command == "accept-stop", None
            self._wanted.set()

    async def start(self, run: Callable[[], Awaitable[Outcome]]) -> Outcome | None:
        """Carry out a run; it has no outcome if the person stopped it."""
        assert self._run
        try:
            with self._run:
                return await run()
        finally:
            self._run, self._wanted = None, anyio.Event()
        return None

    async def resume(self, run: Callable[[bool], Awaitable[Outcome]], *, at_gate: bool) -> Outcome | None:
        """Once the person wants it, carry out another run, telling it whether they accept what stopped the last."""
        async with task_group() as tasks:
            if at_gate:
                tasks.start_soon(self._listen_to_terminals)
            await self._wanted.wait()
            tasks.cancel_scope.cancel()
        try:
            return await self.start(partial(run, self._accepts))
        except (gtd.GtdError, OSError) as error:
            self._failure = documents.problem(error)
            return None

    async def _listen_to_terminals(self) -> None:
        """An answer from the command line is for this command to go on with, as it has the agent and the limits."""
        signals = GateSignals(await self._follower.ask(lambda engine: engine.git_dir))
        with signals.listening():
            await self._follower.now()  # A large review is then read by the time that a page asks for it.
            await signals.woken()
        await self.command(None, "go-on")
