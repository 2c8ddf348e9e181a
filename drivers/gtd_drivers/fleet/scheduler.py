"""`run` on one machine: every job that can move, so many at a time, until all rest."""

from collections.abc import Iterable
from decimal import Decimal
from functools import partial
from typing import NamedTuple

import anyio

import gtd
from gtd_drivers.events import Outcome
from gtd_drivers.fleet.budget import SharedBudget
from gtd_drivers.fleet.job_run import FleetContext, JobRun
from gtd_drivers.jobs.files import JobFiles
from gtd_drivers.jobs.locks import POLL_SECONDS, is_wanted, try_job
from gtd_drivers.jobs.refs import Job, read_jobs
from gtd_drivers.jobs.status import QUEUED, StatusReader, recorded, total_cost

_SIGNAL_SECONDS = 0.25
# Jobs that start together stay in step: all wait for their agents at once, and then all want the CPU at once.
STAGGER_SECONDS = 0.1


class Schedule(NamedTuple):
    """How many jobs run at once, for how much in all, and how far."""

    slots: int
    max_total_cost: Decimal | None = None
    once: bool = False
    accept: bool = False


class Scheduler:
    """Gives each job a task, and another whenever a person resumes it."""

    def __init__(self, context: FleetContext, schedule: Schedule) -> None:
        self.outcomes: dict[str, Outcome] = {}
        """How each job that this run drove came to rest."""
        limit = schedule.max_total_cost
        self._context = context._replace(
            ceiling=None if limit is None else SharedBudget(limit, schedule.slots, self._spent)
        )
        self._checkout = context.checkout
        self._schedule = schedule
        self._slots = anyio.Semaphore(schedule.slots)
        self._statuses = StatusReader(context.checkout)
        self._surveying = anyio.CapacityLimiter(1)
        self._active: set[str] = set()
        self._change = anyio.Event()

    async def run(self, jobs: Iterable[Job]) -> None:
        """Drive these jobs until all rest. One that is paused on the way is waited for."""
        waiting = [job.name for job in jobs if self._enrol(job)]
        accept = self._schedule.accept
        async with anyio.create_task_group() as tasks:
            while waiting or self._active:
                for place, name in enumerate(waiting):
                    self._active.add(name)
                    tasks.start_soon(self._attend, name, accept, STAGGER_SECONDS * min(place, self._schedule.slots - 1))
                with anyio.move_on_after(_SIGNAL_SECONDS):
                    await self._change.wait()
                self._change, waiting, accept = anyio.Event(), self._resumed(), False

    def _enrol(self, job: Job) -> bool:
        """Bring a job's status file up to date, and return whether the job may be able to move."""
        files = JobFiles(self._checkout, job.name)
        with try_job(self._checkout, job.name) as free:
            record = self._statuses.record(job)
            if free and record != recorded(files):
                files.write("status", **record._asdict())
        movable = record.status != "done" and not files.hold
        queued = movable and record.status == "stopped"
        self._context.audience.record(record._replace(reason=QUEUED) if queued else record.held(files.hold))
        return movable

    async def _attend(self, name: str, accept: bool, delay: float) -> None:
        try:
            await anyio.sleep(delay)
            while await self._may_start(name):
                async with self._slots:
                    if await self._is_left_alone(name) and not await self._drive(name, accept):
                        break
        except (gtd.GtdError, OSError) as error:
            self.outcomes[name] = Outcome("error", str(error))
            self._context.audience.notice(name, str(error))
        finally:
            self._active.remove(name)
            self._change.set()

    async def _may_start(self, name: str) -> bool:
        files = JobFiles(self._checkout, name)
        # The other side is another process, which has no event to set.
        while files.hold == "paused" or is_wanted(self._checkout, name):  # noqa: ASYNC110
            await anyio.sleep(POLL_SECONDS)
        return not files.hold

    async def _is_left_alone(self, name: str) -> bool:
        return not (JobFiles(self._checkout, name).hold or is_wanted(self._checkout, name))

    async def _drive(self, name: str, accept: bool) -> bool:
        """Drive a job, and return whether to come back to it."""
        with try_job(self._checkout, name) as free:
            if not free:
                if is_wanted(self._checkout, name):
                    return True
                self._context.audience.notice(name, "Another gtd-fleet is driving it.")
                return False
            files = JobFiles(self._checkout, name)
            resume = files.read("resume") or {}
            files.clear("resume")
            # Read again, now that nothing else can move it.
            if not (job := (await anyio.to_thread.run_sync(read_jobs, self._checkout.git, name)).get(name)):
                return False
            record = await anyio.to_thread.run_sync(self._statuses.at_rest, job, limiter=self._surveying)
            if record.status == "done":
                return False
            # A run that had to lend the job out has used its consent already.
            accept = (accept and name not in self.outcomes) or resume.get("accept") == job.tip
            driver = JobRun(self._context, job, record, accept=accept, once=self._schedule.once)
            self.outcomes[name] = await driver.drive(partial(self._is_left_alone, name))
            return self.outcomes[name].reason == "paused" and not self._schedule.once

    def _resumed(self) -> list[str]:
        slips = self._checkout.state_dir.glob("jobs/*/resume.json")
        names = {kind.parent.name for kind in slips} - self._active
        return [name for name in sorted(names) if not JobFiles(self._checkout, name).hold and self._is_free(name)]

    def _is_free(self, name: str) -> bool:
        with try_job(self._checkout, name) as free:
            return free

    async def _spent(self) -> float | None:
        # From the files, so that what another run has spent counts too.
        records = (recorded(JobFiles(self._checkout, files.name)) for files in self._checkout.state_dir.glob("jobs/*"))
        return total_cost(filter(None, records))
