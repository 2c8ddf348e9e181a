"""One beat: ask the engine what is due, have it done, and land it."""

from typing import assert_never

import gtd
from gtd_drivers import events
from gtd_drivers.agents import Agent
from gtd_drivers.loop import landing
from gtd_drivers.loop.branch_hook import require_branch_allowed
from gtd_drivers.loop.context import Context, require_own_config
from gtd_drivers.loop.gates.asking import GateAsker
from gtd_drivers.loop.gates.consent import ConsentCheck
from gtd_drivers.loop.gates.person import require_person
from gtd_drivers.loop.gates.signals import GateSignals
from gtd_drivers.loop.request import RunRequest
from gtd_drivers.loop.script import run_script
from gtd_drivers.loop.sketch import Start, start_process
from gtd_drivers.loop.stop import Stop
from gtd_drivers.loop.turn.agent_turn import AgentTurn
from gtd_drivers.record.reporter import Reporter

MAX_BEATS_WITHOUT_AGENT = 200


class Beats:
    """Carries out the beats of one run."""

    def __init__(
        self, context: Context, request: RunRequest, reporter: Reporter, consent_check: ConsentCheck, asker: GateAsker
    ) -> None:
        self._context = context
        self._request = request
        self._reporter = reporter
        self._consent_check = consent_check
        self._asker = asker
        self._started: Start | None = None
        self._beats_without_agent = 0

    async def start(self, start: Start) -> None:
        """Begin a process. Without an entry, the next beat lands its sketch."""
        await start_process(self._context, start)
        self._started = start

    async def peek(self) -> gtd.Beat:
        """Return the next beat without carrying it out."""
        return await self._context.workspace.ask(gtd.Engine.next)

    async def take_next(self, agent: Agent) -> None:
        """Carry the next beat out, or raise the `Stop` that it comes to."""
        context = self._context
        beat, config = await self._read_next()
        match beat.kind:
            case "capture":
                landed = await self._capture(beat.position)
            case "message":
                landed = await self._consent_check.at_gate(context, beat)
            case "script":
                landed = await run_script(context, beat)
            case "prompt":
                landed = await AgentTurn(context, agent, beat).take()
            case "stalled":
                raise self._consent_check.at_stall(context, beat)
            case _:
                assert_never(beat.kind)
        if landed.outcome not in ("nothing", "attempt") and landed.target == config.workflow.initial:
            raise Stop("complete", _ending(landed))
        if landed.settled:
            raise Stop("idle", f'There is nothing more to do at "{landed.position.state}".')

    async def _read_next(self) -> tuple[gtd.Beat, gtd.Config]:
        """Read the next beat, answer its questions if that was provided for, and announce it."""
        context = self._context
        # The caller may have cancelled a turn and carried on.
        require_own_config(context.journal, context.workspace.root)
        beat, config = await context.workspace.ask(lambda engine: (engine.next(), engine.config()))
        position = beat.position
        self._reporter.rests_at(position, config)
        self._count(beat)
        if GateSignals(context.workspace.git_dir).take_acceptance(position.tip):
            self._consent_check.consent = "given"
        if beat.kind == "stalled" and self._consent_check.consents(context, beat):
            beat = await context.workspace.ask(lambda engine: engine.next(retry=True))
        at_gate = position.kind == "message" and beat.kind != "stalled"
        if given := await self._asker.answer(self._request.options.answers) if at_gate else ():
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
        context, start = self._context, None if position.turns else self._started
        if position.turns and position.kind == "message":
            require_person(context.workspace.common_dir, self._request.env)
        decided = await landing.decide(context, variables=start.variables if start else {})
        if not (position.turns or start or decided.outcome == "nothing"):
            await require_branch_allowed(context, position)
        return await landing.land(context, decided)


def _ending(landed: gtd.Landing) -> str:
    if landed.outcome == "rewind":
        return "The process changed nothing, so it leaves no commit."
    if landed.settled:
        return "The process is complete. Other edits are still pending; a new run would take them as a sketch."
    return "The process is complete."
