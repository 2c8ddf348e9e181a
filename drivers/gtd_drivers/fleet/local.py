"""The jobs of this clone, which run in worktrees beside it."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import anyio

from gtd_drivers.events import Outcome
from gtd_drivers.fleet.context import FleetContext
from gtd_drivers.fleet.scheduler import Scheduler
from gtd_drivers.jobs import remove
from gtd_drivers.jobs.files import Hold, JobFiles
from gtd_drivers.jobs.locked import locked_job
from gtd_drivers.jobs.locks import repository_lock
from gtd_drivers.jobs.refs import Brief, JobRefs, make_jobs, read_jobs
from gtd_drivers.jobs.sketches import new_jobs
from gtd_drivers.jobs.status import JobRecord, StatusReader, is_running, recorded


class LocalHost:
    """A `JobHost` that talks to its jobs through files, since another process may be the one that drives them."""

    def __init__(self, context: FleetContext, scheduler: Scheduler) -> None:
        self._context = context
        self._checkout = context.checkout
        self._scheduler = scheduler

    async def jobs(self) -> dict[str, JobRefs]:
        return await anyio.to_thread.run_sync(read_jobs, self._checkout.git)

    async def records(self, jobs: Sequence[JobRefs]) -> list[JobRecord]:
        return await anyio.to_thread.run_sync(StatusReader(self._checkout).records, jobs)

    async def check_options(self) -> None:
        await anyio.to_thread.run_sync(self._context.require_agent)

    async def add(self, briefs: Mapping[str, Brief]) -> None:
        def make() -> None:
            with repository_lock(self._checkout):
                made = new_jobs(self._checkout, briefs, read_jobs(self._checkout.git))
                for job in made:
                    JobFiles(self._checkout, job.name).delete_all()
                make_jobs(self._checkout.git, made)

        await anyio.to_thread.run_sync(make)

    async def start(self, jobs: Sequence[JobRefs], *, accept: bool = False) -> None:
        await self._scheduler.start(jobs, accept=accept)

    async def wait(self, name: str | None = None) -> dict[str, Outcome]:
        return await self._scheduler.wait(name)

    async def hold(self, job: JobRefs, hold: Hold, *, now: bool) -> None:
        JobFiles(self._checkout, job.name).write("hold", status=hold, now=now)
        if now:
            self._scheduler.cancel(job.name)

    async def resume(self, job: JobRefs, *, accept: bool) -> None:
        files = JobFiles(self._checkout, job.name)
        if not ((record := recorded(files)) and is_running(record)):
            files.ask_to_go_on(accept=job.tip if accept else None)
        files.clear("hold")

    def worktree(self, name: str) -> Path:
        return self._checkout.worktree(name)

    async def bring_here(self, job: JobRefs) -> None:
        """It is here."""

    async def remove(self, job: JobRefs, *, force: bool) -> str:
        (record,) = await self.records([job])
        if not force:
            remove.require_not_running(record)
        elif record.status == "running":
            await self.hold(job, "stopped", now=True)
        async with locked_job(self._checkout, job.name, partial(self._context.notice, job.name)) as locked:
            said = await remove.remove(locked, force=force)
        self._scheduler.cancel(job.name)
        return said
