"""The loop: one beat after another, until the process ends or needs a person."""

import os
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Self, Unpack

import anyio

import gtd
from gtd_drivers import events
from gtd_drivers.agents import Agent, Permissions
from gtd_drivers.events import Outcome
from gtd_drivers.loop.beats import Beats
from gtd_drivers.loop.ending import Ending
from gtd_drivers.loop.gates.answers import Answers
from gtd_drivers.loop.gates.asking import GateAsker
from gtd_drivers.loop.gates.consent import Consent, ConsentCheck
from gtd_drivers.loop.gates.gate import GateHandler
from gtd_drivers.loop.opening import open_run
from gtd_drivers.loop.request import AgentChoice, AgentOptions, LoopOptions, RunRequest
from gtd_drivers.loop.settings import Limits
from gtd_drivers.loop.sketch import Start
from gtd_drivers.loop.stop import Stop
from gtd_drivers.loop.workspace import open_engine
from gtd_drivers.record.masking import Secrets
from gtd_drivers.record.reporter import Reporter


class Loop(anyio.AsyncContextManagerMixin):
    """Drives one worktree, whose lock it holds for the length of `async with`.

    Iterating yields each beat before it is carried out. What the caller changes in the meantime counts.
    """

    agent: Agent
    engine: gtd.Engine
    _beats: Beats

    def __init__(
        self,
        path: str | os.PathLike[str] = ".",
        *,
        agent: AgentChoice = None,
        model: str | None = None,
        permissions: Permissions | None = None,
        limits: Limits | None = None,
        consent: Consent = "none",
        answers: Answers | None = None,
        on_event: events.Listener | None = None,
        on_gate: GateHandler | None = None,
        wait: bool = False,
        terminal: bool = False,
        job: str | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        path, env = Path(path).absolute(), dict(os.environ if env is None else env)
        options = AgentOptions(agent, model, permissions, limits or Limits(), answers or Answers())
        self._request = RunRequest(path, env, options, consent, on_gate, wait, terminal, job)
        self._consent_check = ConsentCheck(consent, env)
        self._reporter = Reporter(path, on_event, Secrets(options.answers.secrets, env), job)
        self._ending = Ending(self._request, self._reporter)
        self._offered = False

    @property
    def outcome(self) -> Outcome | None:
        """How the run has ended, once it has."""
        return self._ending.outcome

    async def start(
        self,
        sketch: str | None = None,
        *,
        entry: str | None = None,
        variables: Mapping[str, str] | None = None,
        with_edits: bool = False,
    ) -> None:
        """Begin a process from a sketch, at the state `entry`, or both; refused while one is under way.

        A sketch in words is refused beside pending edits, unless `with_edits` makes those part of it.
        """
        start = Start(sketch, entry, variables or {}, with_edits)
        if start.wanted and not self.outcome:
            async with self._reporter.delivery.running():
                try:
                    await self._beats.start(start)
                except Stop as stop:
                    self._ending.end(stop.reason, str(stop))

    def accept(self) -> None:
        """Consent, for the next beat, to going on from a gate with nothing changed or to trying a stall again."""
        self._consent_check.consent = "given"

    async def step(self) -> Outcome | None:
        """Carry out the next beat, and return the outcome if the run has ended."""
        if not self.outcome:
            async with self._ending.catching():
                await self._beats.take_next(self.agent)
            self._consent_check.consent = "none"
        return self.outcome

    async def drive(self, start: Start, *, once: bool = False) -> Outcome:
        """Do a whole run in place of `async with`: any start, and then every beat or only one."""
        # Known ahead, the vars count in what the run says at its start.
        self._request = self._request._replace(variables=start.variables)
        async with self:
            await self.start(**start._asdict())
            while not await self.step() and not once:
                pass
        assert self.outcome
        return self.outcome

    def __aiter__(self) -> Self:
        self._offered = False
        return self

    async def __anext__(self) -> gtd.Beat:
        if self._offered:
            await self.step()
        self._offered = True
        if not self.outcome:
            async with self._ending.catching():
                return await self._beats.peek()
        raise StopAsyncIteration

    @asynccontextmanager
    async def __asynccontextmanager__(self) -> AsyncIterator[Self]:
        async with AsyncExitStack() as resources:
            # Last, so that whoever is told can act at once and finds the worktree free.
            resources.push_async_callback(self._ending.finish)
            try:
                async with self._ending.catching():
                    await self._open(resources)
                yield self
            except Exception as error:
                self._ending.end("error", str(error))
                raise
            except BaseException:
                self._ending.end("interrupted", "Interrupted. Any edits are still in the tree; run again to go on.")
                raise
            self._ending.end("paused", "Paused. Run again to go on.")

    async def _open(self, resources: AsyncExitStack) -> None:
        request = self._request
        self.engine = await open_engine(request.path, request.env)
        asker = self._ending.asker = GateAsker(self.engine, request.env, request.job)
        context, self.agent = await open_run(self.engine, request, self._reporter, resources)
        self._ending.notify_command = context.settings.notify
        self._beats = Beats(context, request, self._reporter, self._consent_check, asker)


async def run(
    path: str | os.PathLike[str] = ".",
    sketch: str | None = None,
    *,
    entry: str | None = None,
    variables: Mapping[str, str] | None = None,
    with_edits: bool = False,
    once: bool = False,
    **options: Unpack[LoopOptions],
) -> Outcome:
    """Drive a worktree until its process ends or needs a person; the options are those of `Loop`."""
    return await Loop(path, **options).drive(Start(sketch, entry, variables or {}, with_edits), once=once)
