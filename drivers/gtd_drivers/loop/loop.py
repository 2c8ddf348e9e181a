"""The loop: one beat after another, until the process ends or needs a person."""

import os
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from pathlib import Path
from typing import Self, TypedDict, Unpack, assert_never

import anyio

import gtd
from gtd_drivers import events
from gtd_drivers.agents import Agent, Permissions
from gtd_drivers.events import Outcome, Reason
from gtd_drivers.loop import landing
from gtd_drivers.loop.answers import Answers, questions_file
from gtd_drivers.loop.consent import Consent, Gatekeeper
from gtd_drivers.loop.context import Context, require_own_config
from gtd_drivers.loop.opening import RunRequest, find_engine, open_run
from gtd_drivers.loop.script import run_script
from gtd_drivers.loop.settings import Limits
from gtd_drivers.loop.sketch import start_process
from gtd_drivers.loop.stop import Stop
from gtd_drivers.loop.turn import AgentTurn
from gtd_drivers.record.masking import Secrets
from gtd_drivers.record.progress import package_at
from gtd_drivers.record.reporter import Reporter

MAX_BEATS_WITHOUT_AGENT = 200


class Loop(anyio.AsyncContextManagerMixin):
    """Drives one worktree, whose lock it holds for the length of `async with`.

    Iterating yields each beat before it is carried out. What the caller changes in the meantime counts.
    """

    agent: Agent
    engine: gtd.Engine
    _context: Context

    def __init__(
        self,
        path: str | os.PathLike[str] = ".",
        *,
        agent: Agent | str | None = None,
        permissions: Permissions | None = None,
        limits: Limits | None = None,
        consent: Consent = "none",
        answers: Answers | None = None,
        on_event: events.Listener | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self.outcome: Outcome | None = None
        self._request = RunRequest(
            Path(path).absolute(),
            dict(os.environ if env is None else env),
            agent,
            permissions,
            limits or Limits(),
            answers or Answers(),
            accepts_config=consent == "given",
        )
        self._gatekeeper = Gatekeeper(consent)
        self._reporter = Reporter(self._request.path, on_event, Secrets(self._request.answers.secrets))
        self._offered = False
        self._beats_without_agent = 0

    async def start(
        self, sketch: str | None = None, *, entry: str | None = None, variables: Mapping[str, str] | None = None
    ) -> None:
        """Begin a process from a sketch, at the state `entry`, or both; refused while one is under way."""
        if not self.outcome and (sketch is not None or entry is not None or variables):
            try:
                await start_process(self._context, sketch, entry, variables or {})
            except Stop as stop:
                self._end(stop.reason, str(stop))

    def accept(self) -> None:
        """Consent, for the next beat, to going on from a gate with nothing changed or to trying a stall again."""
        self._gatekeeper.consent = "given"

    async def step(self) -> Outcome | None:
        """Carry out the next beat, and return the outcome if the run has ended."""
        if not self.outcome:
            with self._stoppable():
                await self._beat()
            self._gatekeeper.consent = "none"
        return self.outcome

    def __aiter__(self) -> Self:
        self._offered = False
        return self

    async def __anext__(self) -> gtd.Beat:
        if self._offered:
            await self.step()
        self._offered = True
        if not self.outcome:
            with self._stoppable():
                return await self._context.worktree.ask(gtd.Engine.next)
        raise StopAsyncIteration

    async def _beat(self) -> None:
        context = self._context
        beat, config = await self._take_up()
        match beat.kind:
            case "capture":
                landed = await landing.land(context, await landing.decide(context))
            case "message":
                landed = await self._gatekeeper.at_gate(context, beat)
            case "script":
                landed = await run_script(context, beat)
            case "prompt":
                landed = await AgentTurn(context, self.agent, beat).take()
            case "stalled":
                raise self._gatekeeper.show(context, beat.position, Stop("stalled", beat.content.rstrip()))
            case _:
                assert_never(beat.kind)
        if landed.outcome not in ("nothing", "attempt") and landed.target == config.workflow.initial:
            raise Stop("complete", _ending(landed))
        if landed.settled:
            raise Stop("idle", f'There is nothing more to do at "{landed.position.state}".')
        self._beats_without_agent = 0 if beat.kind == "prompt" else self._beats_without_agent + 1
        if self._beats_without_agent >= MAX_BEATS_WITHOUT_AGENT:
            lead = f"The workflow went round for {MAX_BEATS_WITHOUT_AGENT} beats with no agent turn."
            raise Stop("limit", lead, "`gtd log` shows the loop, and `gtd workflow check` why it does not end.")

    async def _take_up(self) -> tuple[gtd.Beat, gtd.Config]:
        """Read the next beat, answer its questions if that was provided for, and announce it."""
        context, root = self._context, self._context.worktree.root
        # The caller may have cancelled a turn and carried on.
        require_own_config(context.journal, root)
        beat, config = await context.worktree.ask(lambda engine: (engine.next(), engine.config()))
        self._reporter.config, position = config, beat.position
        if beat.kind == "stalled" and self._gatekeeper.consents(context, position):
            beat = await context.worktree.ask(lambda engine: engine.next(retry=True))
        given: tuple[events.Answer, ...] = ()
        if file := questions_file(beat, config):
            given = await anyio.to_thread.run_sync(self._request.answers.fill_in, root / file)
        if given:
            beat = beat._replace(kind="capture")
        standing = package_at(root, position), context.cost(position), position.agent_turns
        context.emit(events.BeatStart(beat.kind, position.state, position.label, *standing, given))
        return beat, config

    @asynccontextmanager
    async def __asynccontextmanager__(self) -> AsyncIterator[Self]:
        async with AsyncExitStack() as resources:
            try:
                with self._stoppable():
                    self.engine = await find_engine(self._request)
                    self._context, self.agent = await open_run(self.engine, self._request, self._reporter, resources)
                yield self
            except Exception as error:
                self._end("error", str(error))
                raise
            except BaseException:
                self._end("interrupted", "Interrupted. Any edits are still in the tree; run again to go on.")
                raise
            self._end("paused", "Paused. Run again to go on.")

    @contextmanager
    def _stoppable(self) -> Iterator[None]:
        try:
            yield
        except Stop as stop:
            self._end(stop.reason, str(stop))
        except gtd.Refusal as refusal:
            self._end("refused", str(refusal))

    def _end(self, reason: Reason, message: str) -> None:
        if not self.outcome:
            self.outcome = self._reporter.outcome(reason, message)
            self._reporter.close(self.outcome)


def _ending(landed: gtd.Landing) -> str:
    if landed.outcome == "rewind":
        return "The process changed nothing, so it leaves no commit."
    if landed.settled:
        return "The process is complete. Other edits are still pending; a new run would take them as a sketch."
    return "The process is complete."


class _Options(TypedDict, total=False):
    agent: Agent | str | None
    permissions: Permissions | None
    limits: Limits | None
    consent: Consent
    answers: Answers | None
    on_event: events.Listener | None
    env: Mapping[str, str] | None


async def run(
    path: str | os.PathLike[str] = ".",
    sketch: str | None = None,
    *,
    entry: str | None = None,
    variables: Mapping[str, str] | None = None,
    once: bool = False,
    **options: Unpack[_Options],
) -> Outcome:
    """Drive a worktree until its process ends or needs a person; the options are those of `Loop`."""
    async with Loop(path, **options) as loop:
        await loop.start(sketch, entry=entry, variables=variables)
        while not await loop.step() and not once:
            pass
    assert loop.outcome
    return loop.outcome
