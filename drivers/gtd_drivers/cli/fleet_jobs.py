"""The commands about jobs that a person names, wherever those are: in this clone, or on Temporal."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import gtd
from gtd_drivers.cli.views import fleet_status
from gtd_drivers.cli.views.fleet import print_line
from gtd_drivers.cli.views.lines import Line, harmless
from gtd_drivers.fleet import controls, temporal
from gtd_drivers.fleet.job_run import JobOptions
from gtd_drivers.jobs.checkout import SERVER_KEY, Checkout
from gtd_drivers.jobs.files import Hold
from gtd_drivers.jobs.merge import merge
from gtd_drivers.jobs.rebase import rebase
from gtd_drivers.jobs.refs import Job, named, read_jobs
from gtd_drivers.jobs.replay import locked_job
from gtd_drivers.jobs.status import JobRecord, StatusReader

if TYPE_CHECKING:
    from gtd_drivers.fleet.temporal.server import TemporalJobs


class NamedJobs:
    """The clone's own jobs, and behind them those of the server that is named or remembered."""

    def __init__(self, checkout: Checkout, address: str | None = None, remote: str | None = None) -> None:
        self.checkout = checkout
        self._address = address or checkout.settings.get(SERVER_KEY)
        self._remote = remote
        self._server: TemporalJobs | None = None
        self._own = read_jobs(checkout.git)
        if remote and not self._address:
            raise gtd.UsageError("--remote needs --temporal")

    async def server(self) -> "TemporalJobs":
        if not self._server:
            temporal.require_extra()
            from gtd_drivers.fleet.temporal.server import TemporalJobs

            self._server = await TemporalJobs.connect(self.checkout, self._address or "", self._remote)
        return self._server

    async def records(self) -> list[JobRecord]:
        records = StatusReader(self.checkout).records(self._own.values())
        if far := [job for job in (await self._far()).values() if job.name not in self._own]:
            records += await (await self.server()).records(far)
        return sorted(records, key=lambda record: record.name)

    async def as_text(self) -> str:
        records = await self.records()
        return fleet_status.as_text(records, far={record.name for record in records} - self._own.keys())

    async def each(self, names: Sequence[str], act: Callable[[Job], Awaitable[str]]) -> int:
        """Act on every named job, whatever becomes of the others, and return the exit status."""
        known = self._own
        if not known.keys() >= set(names):
            known = await self._far() | known
        status = 0
        for job in named(known, names):
            try:
                _say(job, await act(job))
            except (gtd.GtdError, OSError) as error:
                _say(job, str(error), trouble=True)
                status = 1
        return status

    async def hold(self, job: Job, status: Hold, *, now: bool = False) -> str:
        if job.name in self._own:
            return controls.hold(self.checkout, job, status, now=now)
        if now:
            raise gtd.UsageError("a job on Temporal stops only between beats", "Leave --now out.")
        server = await self.server()
        (record,) = await server.records([job])
        if record.status != "done":
            await server.signal(job.name, "hold", status)
        return controls.held_text(record, status)

    async def resume(self, job: Job, *, accept: bool) -> str:
        if job.name in self._own:
            return controls.resume(self.checkout, job, accept=accept)
        server = await self.server()
        (record,) = await server.records([job])
        if accept:
            controls.require_something_to_accept(record)
        if record.status == "done":
            return controls.DONE
        await server.signal(job.name, "resume", job.tip if accept else None)
        return "A worker will go on with it."

    async def rebase(self, job: Job, onto: str | None) -> str:
        if job.name not in self._own:
            hint = f"Pause it, rebase {job.branch} in your own clone, push with --force-with-lease, and resume it."
            raise gtd.UsageError("it is on Temporal", hint)
        async with locked_job(self.checkout, job.name, partial(_say, job)) as held:
            return await rebase(held, onto)

    async def merge(self, job: Job, onto: str | None, terms: JobOptions) -> str:
        settings = terms.settings(self.checkout, self.checkout.engine().config())
        if job.name in self._own:
            controls.require_not_running(StatusReader(self.checkout).record(job), "Wait until it is done.")
        else:
            from gtd_drivers.fleet.temporal.handover import take_back

            await take_back(await self.server(), job)
        async with locked_job(self.checkout, job.name, partial(_say, job)) as held:
            return await merge(held, onto, settings, partial(_say, job))

    async def remove(self, job: Job, *, force: bool) -> str:
        own, far = self._own.get(job.name), (await self._far()).get(job.name)
        if not far or (own and own.brief != far.brief):
            return await controls.remove(self.checkout, job, partial(_say, job), force=force)
        from gtd_drivers.fleet.temporal import handover

        server = await self.server()
        if not force:
            await handover.require_removable(server, far, own)
        if own:
            _say(job, await controls.remove(self.checkout, own, partial(_say, job), force=force))
        return await handover.remove(server, far)

    async def _far(self) -> dict[str, Job]:
        return await (await self.server()).jobs() if self._address else {}


def _say(job: Job, text: str, *, trouble: bool = False) -> None:
    print_line(Line(f"{job.name}: {harmless(text)}", trouble=trouble))
