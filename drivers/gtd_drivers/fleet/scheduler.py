"""`run` on one machine: every job that can move, so many at a time, until all rest."""

from collections.abc import Iterable
from decimal import Decimal
from functools import partial
from typing import NamedTuple

import anyio

import gtd
from gtd_drivers.events import Outcome
from gtd_drivers.fleet.budget import Ceiling
from gtd_drivers.fleet.job_run import Crew, Driver
from gtd_drivers.jobs.files import Desk
from gtd_drivers.jobs.locks import POLL_SECONDS, is_wanted, try_job
from gtd_drivers.jobs.refs import Job, read_jobs
from gtd_drivers.jobs.status import QUEUED, Survey, recorded, total_cost

_SIGNAL_SECONDS = 0.25
# Jobs that start together stay in step: all wait for their agents at once, and then all want the CPU at once.
STAGGER_SECONDS = 0.1


class Pace(NamedTuple):
    """How many jobs run at once, for how much in all, and how far."""

    slots: int
    max_total_cost: Decimal | None = None
    once: bool = False
    accept: bool = False


class Runner:
    """Gives each job a task, and another whenever a person resumes it."""

    def __init__(self, crew: Crew, pace: Pace) -> None:
        self.outcomes: dict[str, Outcome] = {}
        """How each job that this run drove came to rest."""
        limit = pace.max_total_cost
        self._crew = crew._replace(ceiling=None if limit is None else Ceiling(limit, pace.slots, self._spent))
        self._fleet = crew.fleet
        self._pace = pace
        self._slots = anyio.Semaphore(pace.slots)
        self._survey = Survey(crew.fleet)
        self._surveying = anyio.CapacityLimiter(1)
        self._active: set[str] = set()
        self._change = anyio.Event()

    async def run(self, jobs: Iterable[Job]) -> None:
        """Drive these jobs until all rest. One that is paused on the way is waited for."""
        waiting = [job.name for job in jobs if self._enrol(job)]
        accept = self._pace.accept
        async with anyio.create_task_group() as tasks:
            while waiting or self._active:
                for place, name in enumerate(waiting):
                    self._active.add(name)
                    tasks.start_soon(self._attend, name, accept, STAGGER_SECONDS * min(place, self._pace.slots - 1))
                with anyio.move_on_after(_SIGNAL_SECONDS):
                    await self._change.wait()
                self._change, waiting, accept = anyio.Event(), self._resumed(), False

    def _enrol(self, job: Job) -> bool:
        """Bring a job's status file up to date, and return whether the job may be able to move."""
        desk = Desk(self._fleet, job.name)
        with try_job(self._fleet, job.name) as free:
            record = self._survey.record(job)
            if free and record != recorded(desk):
                desk.write("status", **record._asdict())
        movable = record.status != "done" and not desk.hold
        queued = movable and record.status == "stopped"
        self._crew.audience.record(record._replace(reason=QUEUED) if queued else record.held(desk.hold))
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
            self._crew.audience.notice(name, str(error))
        finally:
            self._active.remove(name)
            self._change.set()

    async def _may_start(self, name: str) -> bool:
        desk = Desk(self._fleet, name)
        # The other side is another process, which has no event to set.
        while desk.hold == "paused" or is_wanted(self._fleet, name):  # noqa: ASYNC110
            await anyio.sleep(POLL_SECONDS)
        return not desk.hold

    async def _is_left_alone(self, name: str) -> bool:
        return not (Desk(self._fleet, name).hold or is_wanted(self._fleet, name))

    async def _drive(self, name: str, accept: bool) -> bool:
        """Drive a job, and return whether to come back to it."""
        with try_job(self._fleet, name) as free:
            if not free:
                if is_wanted(self._fleet, name):
                    return True
                self._crew.audience.notice(name, "Another gtd-fleet is driving it.")
                return False
            desk = Desk(self._fleet, name)
            resume = desk.read("resume") or {}
            desk.clear("resume")
            # Read again, now that nothing else can move it.
            if not (job := (await anyio.to_thread.run_sync(read_jobs, self._fleet.git, name)).get(name)):
                return False
            record = await anyio.to_thread.run_sync(self._survey.at_rest, job, limiter=self._surveying)
            if record.status == "done":
                return False
            # A run that had to lend the job out has used its consent already.
            accept = (accept and name not in self.outcomes) or resume.get("accept") == job.tip
            driver = Driver(self._crew, job, record, accept=accept, once=self._pace.once)
            self.outcomes[name] = await driver.drive(partial(self._is_left_alone, name))
            return self.outcomes[name].reason == "paused" and not self._pace.once

    def _resumed(self) -> list[str]:
        slips = self._fleet.desk.glob("jobs/*/resume.json")
        names = {slip.parent.name for slip in slips} - self._active
        return [name for name in sorted(names) if not Desk(self._fleet, name).hold and self._is_free(name)]

    def _is_free(self, name: str) -> bool:
        with try_job(self._fleet, name) as free:
            return free

    async def _spent(self) -> float | None:
        # From the files, so that what another run has spent counts too.
        records = (recorded(Desk(self._fleet, desk.name)) for desk in self._fleet.desk.glob("jobs/*"))
        return total_cost(filter(None, records))
