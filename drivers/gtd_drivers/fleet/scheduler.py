"""Driving this machine's jobs, so many at a time. A job that waits for a person holds no slot and no lock."""

from collections.abc import Iterable
from decimal import Decimal
from functools import partial
from typing import NamedTuple

import anyio
from anyio.abc import TaskGroup

import gtd
from gtd_drivers.events import Outcome
from gtd_drivers.fleet.budget import SharedBudget
from gtd_drivers.fleet.context import FleetContext
from gtd_drivers.fleet.job_run import JobRun, JobRunOptions
from gtd_drivers.jobs.files import JobFiles
from gtd_drivers.jobs.locks import POLL_SECONDS, is_driven, is_wanted, run_under_way, try_job
from gtd_drivers.jobs.refs import JobRefs, read_jobs
from gtd_drivers.jobs.status import QUEUED, StatusReader, recorded, total_cost
from gtd_drivers.loop.gates.asking import GateAsker
from gtd_drivers.loop.gates.gate import Gate, GateHandler
from gtd_drivers.loop.settings import Settings
from gtd_drivers.record.reporter import closing_events
from gtd_drivers.system.tasks import task_group

_SIGNAL_SECONDS = 0.25
# Jobs that start together stay in step: all wait for their agents at once, and then all want the CPU at once.
STAGGER_SECONDS = 0.1


class Schedule(NamedTuple):
    """How many jobs run at once, for how much in all, how far, and who is asked at their gates."""

    slots: int
    max_total_cost: Decimal | None = None
    once: bool = False
    on_gate: GateHandler | None = None


class _JobTask(NamedTuple):
    scope: anyio.CancelScope
    ended: anyio.Event


class Scheduler:
    """Gives each job a task in `tasks`, and another whenever a person resumes it."""

    _settings: Settings

    def __init__(self, context: FleetContext, schedule: Schedule, tasks: TaskGroup) -> None:
        limit = schedule.max_total_cost
        self._budget = None if limit is None else SharedBudget(limit, schedule.slots, self._spent)
        self._context = context
        self._checkout = context.checkout
        self._schedule = schedule
        self._tasks = tasks
        self._slots = anyio.Semaphore(schedule.slots)
        self._statuses = StatusReader(context.checkout)
        # The reader has one engine, which is for one thread at a time.
        self._reading = anyio.CapacityLimiter(1)
        self._active: dict[str, _JobTask] = {}
        self._outcomes: dict[str, Outcome] = {}
        self._watching = False

    async def start(self, jobs: Iterable[JobRefs], *, accept: bool) -> None:
        """Queue those of the jobs that can move, and from now on any job that is resumed."""
        self._settings = await anyio.to_thread.run_sync(self._context.prepare)
        statuses = StatusReader(self._checkout)
        movable = [job.name for job in jobs if job.name not in self._active and self._announce(job, statuses)]
        for place, name in enumerate(movable):
            self._queue(name, accept, STAGGER_SECONDS * min(place, self._schedule.slots - 1))
        if not self._watching:
            self._watching = True
            self._tasks.start_soon(self._watch_signals)

    async def wait(self, name: str | None) -> dict[str, Outcome]:
        """Wait until one job rests, or all. A job that is paused on the way is waited for."""
        while True:
            if self._watching:
                self._queue_resumed()
            if not (task := self._active.get(name) if name else next(iter(self._active.values()), None)):
                break
            await task.ended.wait()
        # Another process may be driving it, which has no event to set.
        while name and is_driven(self._checkout, name):  # noqa: ASYNC110
            await anyio.sleep(POLL_SECONDS)
        return dict(self._outcomes)

    def cancel(self, name: str) -> None:
        """End a job's task, whether it is running, queued or at a gate."""
        if task := self._active.get(name):
            task.scope.cancel()

    def _announce(self, job: JobRefs, statuses: StatusReader) -> bool:
        """Bring a job's status file up to date, and return whether the job may be able to move."""
        files = JobFiles(self._checkout, job.name)
        with try_job(self._checkout, job.name) as free:
            record = statuses.record(job)
            if free and record != recorded(files):
                files.write("status", **record._asdict())
        movable = not record.is_over and not files.hold
        queued = movable and record.status == "stopped"
        self._context.on_status(record._replace(reason=QUEUED) if queued else record.with_hold(files.hold))
        return movable

    def _queue(self, name: str, accept: bool = False, delay: float = 0) -> None:
        if name not in self._active:
            self._active[name] = _JobTask(anyio.CancelScope(), anyio.Event())
            self._tasks.start_soon(self._attend, name, accept, delay)

    async def _watch_signals(self) -> None:
        with run_under_way(self._checkout):
            while True:
                await anyio.sleep(_SIGNAL_SECONDS)
                self._queue_resumed()

    def _queue_resumed(self) -> None:
        for name in sorted({file.parent.name for file in self._checkout.state_dir.glob("jobs/*/resume.json")}):
            if not (name in self._active or JobFiles(self._checkout, name).hold or is_driven(self._checkout, name)):
                self._queue(name)

    async def _attend(self, name: str, accept: bool, delay: float) -> None:
        try:
            with self._active[name].scope:
                await anyio.sleep(delay)
                while await self._may_start(name):
                    async with self._slots:
                        if not await self._is_left_alone(name):
                            continue
                        outcome = await self._drive(name, accept)
                    # Consent is good for one run, also where that had to lend the job to a command.
                    accept = accept and outcome is None
                    if not await self._goes_on(name, outcome):
                        break
        except Exception as error:
            # Whatever has gone wrong with this job, the others go on.
            told = isinstance(error, gtd.GtdError | OSError)
            self._outcomes[name] = Outcome("error", str(error) if told else repr(error), job=name)
            for event in closing_events(self._outcomes[name]):
                self._context.emit(name, event)
        finally:
            self._active.pop(name).ended.set()

    async def _may_start(self, name: str) -> bool:
        files = JobFiles(self._checkout, name)
        while files.hold == "paused" or is_wanted(self._checkout, name):  # noqa: ASYNC110
            await anyio.sleep(POLL_SECONDS)
        return not files.hold

    async def _is_left_alone(self, name: str) -> bool:
        return not (JobFiles(self._checkout, name).hold or is_wanted(self._checkout, name))

    async def _drive(self, name: str, accept: bool) -> Outcome | None:
        """Drive a job until it rests; None if it is not there to be driven."""
        with try_job(self._checkout, name) as free:
            if not free:
                if not is_wanted(self._checkout, name):
                    self._context.notice(name, "Another gtd-fleet is driving it.")
                return None
            files = JobFiles(self._checkout, name)
            if (resume := files.read("resume")) is not None:
                files.clear("resume")
                # Whoever resumes a job may have mended the config for it.
                self._settings = await anyio.to_thread.run_sync(self._context.prepare)
            # Read again, now that nothing else can move it.
            if not (job := (await anyio.to_thread.run_sync(read_jobs, self._checkout.git, name)).get(name)):
                return None
            record = await anyio.to_thread.run_sync(self._statuses.at_rest, job, limiter=self._reading)
            if record.is_over:
                return None
            accept = accept or (resume or {}).get("accept") == job.tip
            run = JobRun(
                self._context, job, record, JobRunOptions(self._settings, self._budget, accept, self._schedule.once)
            )
            try:
                return await run.drive(partial(self._is_left_alone, name))
            finally:
                if run.outcome:
                    self._outcomes[name] = run.outcome

    async def _goes_on(self, name: str, outcome: Outcome | None) -> bool:
        if outcome is None:
            return is_wanted(self._checkout, name)
        if self._schedule.once:
            return False
        if outcome.gate and (on_gate := self._schedule.on_gate):
            return await self._ask(name, outcome.gate, on_gate)
        return outcome.reason == "paused"

    async def _ask(self, name: str, gate: Gate, on_gate: GateHandler) -> bool:
        """Return whether the job has moved or was answered, by `on_gate` or meanwhile by a command."""
        files, answered = JobFiles(self._checkout, name), False
        engine = await anyio.to_thread.run_sync(self._checkout.engine, gate.worktree)

        def is_overtaken() -> bool:
            moved = (files.read("status") or {}).get("tip", "") not in (None, gate.tip)
            return moved or files.hold == "stopped" or files.read("resume") is not None

        async def watch() -> None:
            while not is_overtaken():  # noqa: ASYNC110
                await anyio.sleep(_SIGNAL_SECONDS)
            tasks.cancel_scope.cancel()

        async with task_group() as tasks:
            tasks.start_soon(watch)
            answered = await GateAsker(engine, self._checkout.env, name).offer(gate, on_gate)
            tasks.cancel_scope.cancel()
        return answered or is_overtaken()

    async def _spent(self) -> float | None:
        # From the files, so that what another run has spent counts too.
        records = (recorded(JobFiles(self._checkout, files.name)) for files in self._checkout.state_dir.glob("jobs/*"))
        return total_cost(filter(None, records))
