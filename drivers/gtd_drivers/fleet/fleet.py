"""The fleet's front door, which `gtd-fleet` and the page present."""

import math
import os
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import asynccontextmanager
from decimal import Decimal
from pathlib import Path
from typing import Self

import anyio

import gtd
from gtd_drivers import agents, events
from gtd_drivers.events import Outcome
from gtd_drivers.fleet.context import FleetContext, open_checkout
from gtd_drivers.fleet.host import JobHost
from gtd_drivers.fleet.job import Job
from gtd_drivers.fleet.local import LocalHost
from gtd_drivers.fleet.scheduler import Schedule, Scheduler
from gtd_drivers.fleet.temporal import Temporal, require_extra
from gtd_drivers.jobs.checkout import SERVER_KEY
from gtd_drivers.jobs.refs import JobRefs, named
from gtd_drivers.jobs.sketches import make_briefs
from gtd_drivers.jobs.status import JobRecord, status_paths
from gtd_drivers.loop.gates.answers import Answers
from gtd_drivers.loop.gates.gate import GateHandler
from gtd_drivers.loop.gates.person import require_person
from gtd_drivers.loop.request import AgentChoice, AgentOptions
from gtd_drivers.loop.settings import Limits
from gtd_drivers.record.delivery import Delivery
from gtd_drivers.system.tasks import task_group

DEFAULT_SLOTS = 4


class Fleet(anyio.AsyncContextManagerMixin):
    """Runs the jobs of one repository, `jobs` at a time. Leaving `async with` waits until those started rest.

    The options from `agent` to `answers` are those of `Loop`. With `temporal`, workers drive the jobs that it makes.
    """

    _context: FleetContext
    _hosts: list[JobHost]
    """This clone comes first."""

    def __init__(
        self,
        path: str | os.PathLike[str] = ".",
        *,
        jobs: int = DEFAULT_SLOTS,
        max_total_cost: Decimal | float | None = None,
        once: bool = False,
        on_gate: GateHandler | None = None,
        on_event: events.Listener | None = None,
        on_status: Callable[[JobRecord], object] = lambda record: None,
        agent: AgentChoice = None,
        model: str | None = None,
        permissions: agents.Permissions | None = None,
        limits: Limits | None = None,
        answers: Answers | None = None,
        temporal: Temporal | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        if jobs < 1:
            raise gtd.UsageError(f"jobs must be 1 or more, not {jobs}")
        if max_total_cost is not None and not (math.isfinite(max_total_cost) and max_total_cost >= 0):
            raise gtd.UsageError(f"max_total_cost must be a number of dollars, not {max_total_cost}")
        self._checkout = open_checkout(Path(path).absolute(), os.environ if env is None else env)
        self._schedule = Schedule(jobs, None if max_total_cost is None else Decimal(str(max_total_cost)), once, on_gate)
        self._options = AgentOptions(agent, model, permissions, limits or Limits(), answers or Answers())
        self._temporal = temporal or Temporal()
        self._delivery = Delivery(on_event)
        self._on_status = on_status
        self._merging = anyio.Lock()

    @property
    def root(self) -> Path:
        """The person's own checkout."""
        return self._checkout.root

    @property
    def env(self) -> Mapping[str, str]:
        return self._checkout.env

    async def submit(
        self, name: str, sketch: str, *, entry: str | None = None, variables: Mapping[str, str] | None = None
    ) -> Job:
        """Make a job and start it, without waiting. The same name and sketch given again go on with that job."""
        await self._home.check_options()
        job = await self.add(name, sketch, entry=entry, variables=variables)
        await job.start()
        return job

    async def add(
        self, name: str, sketch: str, *, entry: str | None = None, variables: Mapping[str, str] | None = None
    ) -> Job:
        """Make a job from HEAD, for a later run to drive."""
        await self._home.add(make_briefs({name: sketch}, entry, variables or {}))
        return self.job(name)

    async def run(
        self,
        sketches: Mapping[str, str] | None = None,
        *,
        entry: str | None = None,
        variables: Mapping[str, str] | None = None,
        accept: bool = False,
    ) -> dict[str, Outcome]:
        """Make a job of each named sketch, drive every job that can move, and return how each came to rest."""
        if accept:
            require_person(self._checkout.common_dir, self.env)
        if sketches:
            await self._home.check_options()
            await self._home.add(make_briefs(sketches, entry, variables or {}))
        await self._home.start(list((await self._home.jobs()).values()), accept=accept)
        return await self.wait()

    async def wait(self) -> dict[str, Outcome]:
        """Wait until every job that was started rests, and return how each got there."""
        return {name: outcome for host in self._hosts for name, outcome in (await host.wait()).items()}

    def job(self, name: str) -> Job:
        """Return the job of this name or branch; using it is an error if there is none."""
        return Job(name.removeprefix("gtd/"), self._context, self._hosts, self._merging)

    async def jobs(self, names: Iterable[str]) -> list[Job]:
        """Return these jobs, each once, or raise that one of them does not exist."""
        names, known = [name.removeprefix("gtd/") for name in names], dict[str, JobRefs]()
        for host in self._hosts:
            if not known.keys() >= set(names):
                known = await host.jobs() | known
        return [self.job(job.name) for job in named(known, names)]

    async def status(self) -> list[JobRecord]:
        """Return where every job stands, by name."""
        records: dict[str, JobRecord] = {}
        for host in self._hosts:
            unseen = [job for name, job in (await host.jobs()).items() if name not in records]
            records |= {record.name: record for record in await host.records(unseen)}
        return [records[name] for name in sorted(records)]

    def status_files(self) -> list[Path]:
        """Return the files and folders of which one changes whenever the status of a local job does."""
        return status_paths(self._checkout)

    @property
    def _home(self) -> JobHost:
        """Where new jobs go."""
        return self._hosts[-1 if self._temporal.address else 0]

    @asynccontextmanager
    async def __asynccontextmanager__(self) -> AsyncIterator[Self]:
        async with self._delivery.running(), task_group() as tasks:
            self._context = FleetContext(self._checkout, self._options, self._delivery, self._on_status)
            self._hosts = [LocalHost(self._context, Scheduler(self._context, self._schedule, tasks))]
            if self._temporal.address or self._temporal.remote or SERVER_KEY in self._checkout.settings:
                require_extra()
                from gtd_drivers.fleet.temporal.host import TemporalHost

                self._hosts.append(TemporalHost(self._context, self._schedule, self._temporal))
            yield self
            await self.wait()
            tasks.cancel_scope.cancel()
