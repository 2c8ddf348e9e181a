"""One job under the loop: its worktree is prepared, its sketch landed and its status file kept up to date."""

import os
from collections.abc import Awaitable, Callable, Mapping
from decimal import Decimal
from functools import partial
from typing import NamedTuple, cast

import anyio

from gtd_drivers import events
from gtd_drivers.events import Outcome, Reason
from gtd_drivers.fleet.budget import BudgetedAgent, SharedBudget
from gtd_drivers.fleet.context import FleetContext
from gtd_drivers.jobs import hooks, shared_config, worktrees
from gtd_drivers.jobs.checkout import Checkout
from gtd_drivers.jobs.commands import JobCommands, job_env
from gtd_drivers.jobs.files import JobFiles
from gtd_drivers.jobs.refs import OWN, JobRefs, read_brief
from gtd_drivers.jobs.status import ABANDONED, RED_BASELINE, JobRecord, Status, StatusReader, now
from gtd_drivers.loop.gates.consent import Consent
from gtd_drivers.loop.gates.gate import Gate
from gtd_drivers.loop.loop import Loop
from gtd_drivers.loop.notify import notify
from gtd_drivers.loop.settings import Settings
from gtd_drivers.record.progress import Progress
from gtd_drivers.record.reporter import closing_events

_HEARTBEAT_SECONDS = 5
_WATCH_SECONDS = 0.5
_ABANDONED = "Its process ended with no commit, as after `gtd abandon` or a reset. Remove the job to start it afresh."
_MESSAGES = {"complete": "The process is complete.", "idle": _ABANDONED, "paused": "It is stopped."}


class JobRunOptions(NamedTuple):
    """How one run of a job goes; `settings` are those of the person's own checkout."""

    settings: Settings
    budget: SharedBudget | None
    accept: bool
    once: bool


class JobRun:
    """Drives a job once, from where `record` says it stands. The caller holds the job's lock."""

    def __init__(self, context: FleetContext, job: JobRefs, record: JobRecord, options: JobRunOptions) -> None:
        self.job = job
        self.record = record
        self.outcome: Outcome | None = None
        self._context = context
        self._checkout = context.checkout
        self._options = options
        self._files = JobFiles(context.checkout, job.name)
        self._progress = Progress()
        self._announced = False
        self._beats = 0

    async def drive(self, may_go_on: Callable[[], Awaitable[bool]]) -> Outcome:
        """Go on until the job rests or `may_go_on`, which is asked before each beat, says no; failure is an outcome."""
        self._update(status="running", pid=os.getpid(), tip=None, reason=None, message=None)
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._watch, tasks.cancel_scope)
                try:
                    with job_env(self._checkout, self.job.name) as env:
                        await self._prepare_worktree(env)
                        await self._run_loop(env, may_go_on)
                except Exception as error:
                    await self._fail(error)
                tasks.cancel_scope.cancel()
        finally:
            with anyio.CancelScope(shield=True):
                outcome = await self._close()
        return outcome

    async def _prepare_worktree(self, env: Mapping[str, str]) -> None:
        checkout, name, secrets = self._checkout, self.job.name, self._context.options.answers.secrets
        git_dir = await worktrees.ensure(checkout, self.job, partial(self._context.notice, name))
        commands = JobCommands(checkout, name, checkout.worktree(name), git_dir, env, self._options.settings, secrets)
        async with worktrees.exclusive_use(git_dir):
            await commands.set_up(untouched=self.job.new)
            await anyio.to_thread.run_sync(hooks.copy_ignored_hooks, checkout, commands.path)
            await anyio.to_thread.run_sync(shared_config.apply, checkout, commands.path, git_dir)

    async def _run_loop(self, env: Mapping[str, str], may_go_on: Callable[[], Awaitable[bool]]) -> None:
        name, options, shared = self.job.name, self._options, self._context.options._asdict()
        consent: Consent = "given" if options.accept else "none"
        path = self._checkout.worktree(name)
        async with Loop(path, **shared, consent=consent, on_event=self._hear, env=env, job=name) as loop:
            if loop.outcome:
                return
            if options.budget:
                loop.agent = BudgetedAgent(loop.agent, options.budget)
            position = await anyio.to_thread.run_sync(worktrees.position_of, loop.engine, self.job)
            if self.job.new:
                await self._start_process(loop, begun=bool(position.turns))
            elif not position.turns:
                # A beat here would take any edits for the sketch of another process.
                self._end(outcome_of(await anyio.to_thread.run_sync(StatusReader(self._checkout).derived, self.job)))
            while not (self.outcome or (options.once and self._beats)) and await may_go_on():
                await loop.step()

    async def _start_process(self, loop: Loop, *, begun: bool) -> None:
        """Land the sketch, unless a run that was killed has `begun` the process, and mark the job as started."""
        git = self._checkout.git
        if not begun:
            brief = await anyio.to_thread.run_sync(read_brief, git, self.job)
            await loop.start(brief.sketch, entry=brief.entry, variables=brief.variables)
            if not brief.entry:
                await loop.step()
        if begun or not loop.outcome or loop.outcome.reason == "complete":
            await anyio.to_thread.run_sync(git.move_refs, "start the job", f"delete {OWN.new}{self.job.name}")
            self.job = self.job._replace(new=False)

    async def _fail(self, error: Exception) -> None:
        """End a run that failed where no loop was there to tell the person."""
        if self.outcome:
            return
        message, job = str(error) or repr(error), self.job
        outcome = self._end(Outcome("error", message, self.record.state, branch=job.branch, tip=job.tip))
        if command := self._options.settings.notify:
            engine = await anyio.to_thread.run_sync(self._checkout.engine)
            await notify(command, outcome, engine, self._checkout.env)

    async def _watch(self, scope: anyio.CancelScope) -> None:
        while True:
            for _ in range(int(_HEARTBEAT_SECONDS / _WATCH_SECONDS)):
                await anyio.sleep(_WATCH_SECONDS)
                if (self._files.read("hold") or {}).get("now"):
                    scope.cancel()
            self._update()

    def _hear(self, event: events.Event) -> None:
        if self.outcome:
            return
        event = event._replace(job=self.job.name)
        if isinstance(event, Outcome) and event.gate and _is_red_baseline(event.gate, self._checkout):
            event = event._replace(message=f"{event.message.rstrip()}\n\n{RED_BASELINE}")
        self._progress(event)
        self._announced = True
        self._beats += isinstance(event, events.BeatStart)
        if isinstance(event, events.Outcome):
            self.outcome = event
        elif isinstance(event, events.BeatStart | events.AgentEnd | events.Landed):
            progress = self._progress
            cost = None if progress.cost is None else float(progress.cost)
            self._update(state=progress.state, turns=progress.turns, cost=cost)
        self._context.on_event(event)

    def _end(self, outcome: Outcome) -> Outcome:
        """Tell the events of a run that ended before the loop could."""
        if not self.outcome:
            if not self._announced:
                self._hear(events.RunStart(str(self._checkout.worktree(self.job.name))))
            for event in closing_events(outcome):
                self._hear(event)
        return self.outcome or outcome

    async def _close(self) -> Outcome:
        outcome = self._end(Outcome("interrupted", "Interrupted before its first beat.", self.record.state))
        tip = await anyio.to_thread.run_sync(self._checkout.git.commit, self.job.ref)
        abandoned = outcome.message == _ABANDONED
        status, reason = ("stopped", ABANDONED) if abandoned else (_status(outcome), outcome.reason)
        self._update(status=status, pid=None, tip=tip, reason=reason, message=outcome.message)
        return outcome

    def _update(self, **fields: object) -> None:
        record = JobRecord._make((self.record._asdict() | fields | {"heartbeat": now()}).values())
        if record != self.record:
            self.record = record
            self._files.write("status", **record._asdict())
            self._context.on_status(record.with_hold(self._files.hold))


def outcome_of(record: JobRecord) -> Outcome:
    """Return the outcome that a resting job's record amounts to."""
    held = record.status in ("paused", "stopped") and record.reason != "interrupted"
    reason = cast(Reason, "idle" if record.reason == ABANDONED else "paused" if held else record.reason or "paused")
    message = (reason != "paused" and record.message) or _MESSAGES.get(reason, "")
    cost = None if record.cost is None else Decimal(str(record.cost))
    return Outcome(reason, message, record.state, None, cost, record.turns, record.branch, record.tip, job=record.name)


def _is_red_baseline(gate: Gate, checkout: Checkout) -> bool:
    """Whether the gate follows a red run, in a process that has had no green one and no fix."""
    if gate.kind != "choice":
        return False
    engine = checkout.engine(gate.worktree)
    turns, states = engine.position().turns, engine.config().workflow.states
    fixed = any("fix" in states[turn.source].flags for turn in turns if turn.source in states)
    return bool(turns and turns[-1].run) and not fixed and not any(turn.run and turn.run.green for turn in turns)


def _status(outcome: Outcome) -> Status:
    if outcome.reason in ("paused", "interrupted"):
        return "stopped"
    return "done" if outcome.reason == "complete" else "error" if outcome.reason == "error" else "blocked"
