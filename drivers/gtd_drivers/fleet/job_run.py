"""One job under the loop: its worktree is prepared, its sketch landed and its status file kept up to date."""

import os
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import NamedTuple, Protocol

import anyio

import gtd
from gtd_drivers import events
from gtd_drivers.agents import Permissions
from gtd_drivers.events import Outcome
from gtd_drivers.fleet.budget import BudgetedAgent, SharedBudget
from gtd_drivers.jobs import shared_config, worktrees
from gtd_drivers.jobs.checkout import Checkout
from gtd_drivers.jobs.commands import JobCommands
from gtd_drivers.jobs.files import JobFiles
from gtd_drivers.jobs.refs import OWN, Job, read_brief
from gtd_drivers.jobs.status import JobRecord, Status, now
from gtd_drivers.loop.answers import Answers
from gtd_drivers.loop.consent import Consent
from gtd_drivers.loop.loop import Loop
from gtd_drivers.loop.settings import Limits, Settings, resolve
from gtd_drivers.record.masking import Secrets
from gtd_drivers.record.progress import Progress
from gtd_drivers.record.reporter import Reporter

_HEARTBEAT_SECONDS = 5
_WATCH_SECONDS = 0.5


class JobOptions(NamedTuple):
    """The options of `gtd-loop` that every job is run with."""

    agent: str | None = None
    permissions: Permissions | None = None
    limits: Limits = Limits()
    answers: Answers = Answers()

    def settings(self, checkout: Checkout, config: gtd.Config) -> Settings:
        return resolve(config, checkout.env, agent=self.agent, permissions=self.permissions, limits=self.limits)


class Observer(Protocol):
    """Whoever is told how the jobs are doing."""

    def event(self, job: str, event: events.Event) -> None: ...
    def record(self, record: JobRecord) -> None: ...
    def notice(self, job: str, text: str) -> None: ...


class FleetContext(NamedTuple):
    """What the drivers of one run share; `settings` are those of the person's own checkout."""

    checkout: Checkout
    terms: JobOptions
    settings: Settings
    audience: Observer
    ceiling: SharedBudget | None = None


class JobRun:
    """Drives a job once, from where `record` says it stands. The caller holds the job's lock."""

    def __init__(self, context: FleetContext, job: Job, record: JobRecord, *, accept: bool, once: bool) -> None:
        self.job = job
        self.record = record
        self.outcome: Outcome | None = None
        self._context = context
        self._checkout = context.checkout
        self._files = JobFiles(context.checkout, job.name)
        self._progress = Progress()
        self._consent: Consent = "given" if accept else "none"
        self._once = once
        self._started = False
        self._beats = 0

    async def drive(self, may_go_on: Callable[[], Awaitable[bool]]) -> Outcome:
        """Go on until the job rests or `may_go_on`, which is asked before each beat, says no; failure is an outcome."""
        self._note(status="running", pid=os.getpid(), tip=None, reason=None, message=None)
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._watch, tasks.cancel_scope)
                try:
                    await self._run(may_go_on)
                except Exception as error:
                    # Whatever has gone wrong with this job, the others go on.
                    self._end(Outcome("error", str(error) or repr(error), self.record.state))
                tasks.cancel_scope.cancel()
        finally:
            with anyio.CancelScope(shield=True):
                outcome = await self._close()
        return outcome

    async def _run(self, may_go_on: Callable[[], Awaitable[bool]]) -> None:
        checkout, terms, path = self._checkout, self._context.terms, self._checkout.worktree(self.job.name)
        git_dir = await worktrees.ensure(
            checkout, self.job, lambda text: self._context.audience.notice(self.job.name, text)
        )
        async with worktrees.vacated(git_dir):
            await JobCommands(
                checkout, self.job.name, path, git_dir, self._context.settings, terms.answers.secrets
            ).set_up()
            await anyio.to_thread.run_sync(shared_config.apply, checkout, path, git_dir)
        async with Loop(path, **terms._asdict(), consent=self._consent, on_event=self._hear, env=checkout.env) as loop:
            if loop.outcome:
                return
            if self._context.ceiling:
                loop.agent = BudgetedAgent(loop.agent, self._context.ceiling)
            await self._take_up(loop)
            while not (self.outcome or (self._once and self._beats)) and await may_go_on():
                await loop.step()

    async def _take_up(self, loop: Loop) -> None:
        """Land the sketch, if the job is still waiting for that."""
        job, git = self.job, self._checkout.git
        position = await anyio.to_thread.run_sync(worktrees.position_of, loop.engine, job)
        if not job.new:
            if not position.turns:
                # A beat here would take any edits for the sketch of another process.
                self._end(Outcome("complete", "The process is complete.", position.state))
            return
        if not position.turns:
            brief = await anyio.to_thread.run_sync(read_brief, git, job)
            await loop.start(brief.sketch, entry=brief.entry, variables=brief.variables)
            if not brief.entry:
                await loop.step()
        if position.turns or not loop.outcome or loop.outcome.reason == "complete":
            await anyio.to_thread.run_sync(git.move_refs, "start the job", f"delete {OWN.new}{job.name}")
            self.job = job._replace(new=False)

    async def _watch(self, scope: anyio.CancelScope) -> None:
        while True:
            for _ in range(int(_HEARTBEAT_SECONDS / _WATCH_SECONDS)):
                await anyio.sleep(_WATCH_SECONDS)
                if (self._files.read("hold") or {}).get("now"):
                    scope.cancel()
            self._note()

    def _hear(self, event: events.Event) -> None:
        if self.outcome:
            return
        self._progress(event)
        self._started = True
        self._beats += isinstance(event, events.BeatStart)
        if isinstance(event, events.Outcome):
            self.outcome = event
        elif isinstance(event, events.BeatStart | events.AgentEnd | events.Landed):
            progress = self._progress
            cost = None if progress.cost is None else float(progress.cost)
            self._note(state=progress.state, turns=progress.turns, cost=cost)
        self._context.audience.event(self.job.name, event)

    def _end(self, outcome: Outcome) -> Outcome:
        """Tell the events of a run that ended before the loop could."""
        if not self.outcome:
            if not self._started:
                self._hear(events.RunStart(str(self._checkout.worktree(self.job.name))))
            for event in closing_events(outcome):
                self._hear(event)
        return self.outcome or outcome

    async def _close(self) -> Outcome:
        outcome = self._end(Outcome("interrupted", "Interrupted before its first beat.", self.record.state))
        tip = await anyio.to_thread.run_sync(self._checkout.git.commit, self.job.ref)
        self._note(status=_status(outcome), pid=None, tip=tip, reason=outcome.reason, message=outcome.message)
        return outcome

    def _note(self, **fields: object) -> None:
        record = JobRecord._make((self.record._asdict() | fields | {"heartbeat": now()}).values())
        if record != self.record:
            self.record = record
            self._files.write("status", **record._asdict())
            self._context.audience.record(record.held(self._files.hold))


def closing_events(outcome: Outcome) -> list[events.Event]:
    """Return the last events of a run that no loop is there to tell of."""
    told: list[events.Event] = []
    Reporter(Path(), told.append, Secrets({})).close(outcome)
    return [event for event in told if not isinstance(event, events.RunStart)]


def _status(outcome: Outcome) -> Status:
    if outcome.reason in ("paused", "interrupted"):
        return "stopped"
    return "done" if outcome.reason == "complete" else "error" if outcome.reason == "error" else "blocked"
