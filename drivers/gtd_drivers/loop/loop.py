"""The loop: one beat after another, until the process ends or needs a person."""

import os
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Self, TypedDict, Unpack, assert_never

import anyio

import gtd
from gtd_drivers import events
from gtd_drivers.agents import Agent, Permissions
from gtd_drivers.events import Outcome, Reason
from gtd_drivers.loop import landing
from gtd_drivers.loop.branch_hook import require_branch_allowed
from gtd_drivers.loop.context import Context, require_own_config
from gtd_drivers.loop.gates.answers import Answers
from gtd_drivers.loop.gates.asking import GateAsker
from gtd_drivers.loop.gates.consent import AtGate, Consent, ConsentCheck, paragraphs
from gtd_drivers.loop.gates.gate import Gate, GateHandler, open_engine
from gtd_drivers.loop.gates.person import require_person
from gtd_drivers.loop.gates.signals import GateSignals
from gtd_drivers.loop.notify import notify
from gtd_drivers.loop.opening import AgentChoice, RunRequest, open_run
from gtd_drivers.loop.script import run_script
from gtd_drivers.loop.settings import Limits
from gtd_drivers.loop.sketch import Start, start_process
from gtd_drivers.loop.stop import Stop
from gtd_drivers.loop.turn.agent_turn import AgentTurn
from gtd_drivers.record.masking import Secrets
from gtd_drivers.record.reporter import Reporter

MAX_BEATS_WITHOUT_AGENT = 200


class Loop(anyio.AsyncContextManagerMixin):
    """Drives one worktree, whose lock it holds for the length of `async with`.

    Iterating yields each beat before it is carried out. What the caller changes in the meantime counts.
    """

    agent: Agent
    engine: gtd.Engine
    _context: Context
    _asker: GateAsker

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
        self.outcome: Outcome | None = None
        path, env, answers = Path(path).absolute(), dict(os.environ if env is None else env), answers or Answers()
        self._request = RunRequest(
            path, env, agent, model, permissions, limits or Limits(), answers, consent == "given"
        )
        self._consent_check = ConsentCheck(consent, lambda: require_person(self.engine.common_dir, env))
        self._reporter = Reporter(path, on_event, Secrets(answers.secrets, env), job)
        self._on_gate, self._waits, self._terminal, self._job = on_gate, wait, terminal, job
        self._notify_command: str | None = None
        self._start: Start | None = None
        self._offered = False
        self._beats_without_agent = 0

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
                    await start_process(self._context, start)
                    self._start = start
                except Stop as stop:
                    self._end(stop.reason, str(stop))

    def accept(self) -> None:
        """Consent, for the next beat, to going on from a gate with nothing changed or to trying a stall again."""
        self._consent_check.consent = "given"

    async def step(self) -> Outcome | None:
        """Carry out the next beat, and return the outcome if the run has ended."""
        if not self.outcome:
            async with self._stoppable():
                await self._beat()
            self._consent_check.consent = "none"
        return self.outcome

    def __aiter__(self) -> Self:
        self._offered = False
        return self

    async def __anext__(self) -> gtd.Beat:
        if self._offered:
            await self.step()
        self._offered = True
        if not self.outcome:
            async with self._stoppable():
                return await self._context.workspace.ask(gtd.Engine.next)
        raise StopAsyncIteration

    async def _beat(self) -> None:
        context = self._context
        beat, config = await self._take_up()
        match beat.kind:
            case "capture":
                landed = await self._capture(beat.position)
            case "message":
                landed = await self._consent_check.at_gate(context, beat)
            case "script":
                landed = await run_script(context, beat)
            case "prompt":
                landed = await AgentTurn(context, self.agent, beat).take()
            case "stalled":
                raise await self._consent_check.at_stall(context, beat)
            case _:
                assert_never(beat.kind)
        if landed.outcome not in ("nothing", "attempt") and landed.target == config.workflow.initial:
            raise Stop("complete", _ending(landed))
        if landed.settled:
            raise Stop("idle", f'There is nothing more to do at "{landed.position.state}".')

    async def _take_up(self) -> tuple[gtd.Beat, gtd.Config]:
        """Read the next beat, answer its questions if that was provided for, and announce it."""
        context = self._context
        # The caller may have cancelled a turn and carried on.
        require_own_config(context.journal, context.workspace.root)
        beat, config = await context.workspace.ask(lambda engine: (engine.next(), engine.config()))
        position = beat.position
        self._reporter.rests_at(position, config)
        self._count(beat)
        if GateSignals(self.engine.git_dir).take_acceptance(position.tip):
            self.accept()
        if beat.kind == "stalled" and self._consent_check.consents(context, beat):
            beat = await context.workspace.ask(lambda engine: engine.next(retry=True))
        at_gate = position.kind == "message" and beat.kind != "stalled"
        if given := await self._asker.answer(self._request.answers) if at_gate else ():
            beat = beat._replace(kind="capture")
        standing = position.package, context.cost(position), position.agent_turns
        context.emit(events.BeatStart(beat.kind, position.state, position.label, *standing, given))
        return beat, config

    def _count(self, beat: gtd.Beat) -> None:
        self._beats_without_agent = 0 if beat.position.kind == "prompt" else self._beats_without_agent + 1
        if self._beats_without_agent > MAX_BEATS_WITHOUT_AGENT:
            lead = f"The workflow went round for {MAX_BEATS_WITHOUT_AGENT} beats with no agent turn."
            raise Stop("limit", lead, "`gtd log` shows the loop, and `gtd workflow check` why it does not end.")

    async def _capture(self, position: gtd.Position) -> gtd.Landing:
        context, start = self._context, None if position.turns else self._start
        if position.turns and position.kind == "message":
            require_person(self.engine.common_dir, self._request.env)
        decided = await landing.decide(context, variables=start.variables if start else {})
        if not (position.turns or start or decided.outcome == "nothing"):
            await require_branch_allowed(context, position)
        return await landing.land(context, decided)

    @asynccontextmanager
    async def _stoppable(self) -> AsyncIterator[None]:
        """Deliver the block's events; a stop in it ends the run, unless it is at a gate that gets an answer."""
        async with self._reporter.delivery.running():
            try:
                yield
                return
            except Stop as raised:
                stop = raised
            except gtd.Refusal as refusal:
                stop = Stop("refused", str(refusal))
            # A refusal can leave the process at a gate too, as when only some questions are answered.
            if stop.reason not in ("gate", "refused") or not self._reporter.log:
                self._end(stop.reason, str(stop))
                return
        async with self._reporter.delivery.running():
            await self._attend(stop)

    async def _attend(self, stop: Stop) -> None:
        gate = await self._asker.gate()
        if gate and self._on_gate and await self._asker.offer(gate, self._on_gate):
            return
        message = str(stop)
        # The workflow's message tells a person at a terminal which command comes next. The gate's own does not.
        if gate and isinstance(stop, AtGate) and (self._waits or not self._terminal):
            message = paragraphs(gate.message, stop.refusal, "" if self._waits else stop.hint)
        if gate and self._waits:
            outcome = self._reporter.outcome(stop.reason, message)
            await self._asker.wait(gate, lambda: self._announce_wait(outcome, gate))
        else:
            self._end(stop.reason, message, gate)

    async def _announce_wait(self, outcome: Outcome, gate: Gate) -> None:
        self._reporter.emit(events.Waiting(gate.state, outcome.message, outcome.branch, gate.tip, gate))
        await self._notify(outcome)

    async def _notify(self, outcome: Outcome | None) -> None:
        if self._notify_command and outcome and outcome.reason != "paused":
            await notify(self._notify_command, outcome, self.engine, self._request.env)

    @asynccontextmanager
    async def __asynccontextmanager__(self) -> AsyncIterator[Self]:
        async with AsyncExitStack() as resources:
            # Last, so that whoever is told can act at once and finds the worktree free.
            resources.push_async_callback(self._take_leave)
            try:
                async with self._stoppable():
                    await self._open(resources)
                yield self
            except Exception as error:
                self._end("error", str(error))
                raise
            except BaseException:
                self._end("interrupted", "Interrupted. Any edits are still in the tree; run again to go on.")
                raise
            self._end("paused", "Paused. Run again to go on.")

    async def _open(self, resources: AsyncExitStack) -> None:
        request = self._request
        self.engine = await open_engine(request.path, request.env)
        self._asker = GateAsker(self.engine, request.env, self._job)
        self._context, self.agent = await open_run(self.engine, request, self._reporter, resources)
        self._notify_command = self._context.settings.notify

    async def _take_leave(self) -> None:
        await self._reporter.delivery.finish()
        with anyio.CancelScope(shield=True):
            await self._notify(self.outcome)

    def _end(self, reason: Reason, message: str, gate: Gate | None = None) -> None:
        if not self.outcome:
            self.outcome = self._reporter.outcome(reason, message)._replace(gate=gate)
            self._reporter.close(self.outcome)


def _ending(landed: gtd.Landing) -> str:
    if landed.outcome == "rewind":
        return "The process changed nothing, so it leaves no commit."
    if landed.settled:
        return "The process is complete. Other edits are still pending; a new run would take them as a sketch."
    return "The process is complete."


class LoopOptions(TypedDict, total=False):
    """The options of `Loop`."""

    agent: AgentChoice
    model: str | None
    permissions: Permissions | None
    limits: Limits | None
    consent: Consent
    answers: Answers | None
    on_event: events.Listener | None
    on_gate: GateHandler | None
    wait: bool
    terminal: bool
    job: str | None
    env: Mapping[str, str] | None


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
    loop = Loop(path, **options)
    # Known ahead, the vars count in what the run says at its start.
    loop._request = loop._request._replace(variables=variables or {})
    async with loop:
        await loop.start(sketch, entry=entry, variables=variables, with_edits=with_edits)
        while not await loop.step() and not once:
            pass
    assert loop.outcome
    return loop.outcome
