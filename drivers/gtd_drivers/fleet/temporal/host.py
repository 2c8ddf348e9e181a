"""The jobs on Temporal, as the person's clone sees them: handed over, watched, and fetched to be merged."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path

import anyio

import gtd
from gtd_drivers import events
from gtd_drivers.events import Outcome
from gtd_drivers.fleet.context import FleetContext
from gtd_drivers.fleet.job_run import outcome_of
from gtd_drivers.fleet.scheduler import Schedule
from gtd_drivers.fleet.temporal import Temporal
from gtd_drivers.fleet.temporal.server import TemporalServer
from gtd_drivers.fleet.temporal.workflow import RunOptions
from gtd_drivers.jobs import worktrees
from gtd_drivers.jobs.files import Hold, JobFiles
from gtd_drivers.jobs.reachability import has_been
from gtd_drivers.jobs.refs import Brief, JobRefs, read_jobs, refs_of
from gtd_drivers.jobs.remove import require_merged, require_not_running
from gtd_drivers.jobs.sketches import new_jobs
from gtd_drivers.jobs.status import JobRecord, with_merge_states
from gtd_drivers.loop.gates.consent import paragraphs
from gtd_drivers.record.reporter import closing_events

_POLL_SECONDS = 0.5
_POLLS_BEFORE_NOTICE = 20
_AT_A_GATE = "Answer on the branch {branch} in your own clone, land, push, and `gtd-fleet resume {name}`."


class TemporalHost:
    """A `JobHost` whose jobs are branches of a remote, each driven by a workflow on the server."""

    def __init__(self, context: FleetContext, schedule: Schedule, temporal: Temporal) -> None:
        self._context = context
        self._checkout = context.checkout
        self._schedule = schedule
        self._temporal = temporal
        self._connected: TemporalServer | None = None
        self._awaited: dict[str, JobRefs] = {}
        self._have_run: set[str] = set()
        self._outcomes: dict[str, Outcome] = {}
        self._polling = anyio.Lock()
        self._idle_polls = 0

    async def jobs(self) -> dict[str, JobRefs]:
        return await (await self._server()).jobs()

    async def records(self, jobs: Sequence[JobRefs]) -> list[JobRecord]:
        records = dict(zip(jobs, await (await self._server()).records(jobs), strict=True))
        return await anyio.to_thread.run_sync(with_merge_states, self._checkout, records)

    async def check_options(self) -> None:
        await anyio.to_thread.run_sync(self._context.settings)
        self._run_options()

    async def add(self, briefs: Mapping[str, Brief]) -> None:
        server, existing = await self._server(), await self.jobs()
        await anyio.to_thread.run_sync(lambda: server.remote.publish(new_jobs(self._checkout, briefs, existing)))
        server.remember()

    async def start(self, jobs: Sequence[JobRefs], *, accept: bool = False) -> None:
        await self.check_options()
        server = await self._server()
        server.remember()
        for job, record in zip(jobs, await server.records(jobs), strict=True):
            self._context.on_status(record)
            if not record.is_over:
                consent = job.tip if accept and record.status != "running" else None
                await server.signal(job.name, "wake", self._run_options(), consent)
                self._context.emit(job.name, events.RunStart(record.worktree or "", record.state))
                self._awaited[job.name] = job

    async def wait(self, name: str | None = None) -> dict[str, Outcome]:
        while name in self._awaited if name else self._awaited:
            async with self._polling:
                await anyio.sleep(_POLL_SECONDS)
                await self._poll(await self._server())
        return dict(self._outcomes)

    async def hold(self, job: JobRefs, hold: Hold, *, now: bool) -> None:
        if now:
            raise gtd.UsageError("a job on Temporal stops only between beats")
        await (await self._server()).signal(job.name, "hold", hold)

    async def resume(self, job: JobRefs, *, accept: bool) -> None:
        await (await self._server()).signal(job.name, "resume", job.tip if accept else None)

    def worktree(self, name: str) -> Path:
        hint = f"Pause it, work on gtd/{name} in your own clone, push that, and `gtd-fleet resume {name}`."
        raise gtd.UsageError("it is on Temporal, so its worktree is a worker's", hint)

    async def bring_here(self, job: JobRefs) -> None:
        git, server = self._checkout.git, await self._server()
        (record,) = await server.records([job])
        # There is such a branch where a person has answered a gate.
        if (ours := git.commit(job.ref)) and ours != job.tip:
            pushed = has_been(git, server.remote.prefixes.branches + job.name, ours)
            if not pushed or worktrees.checkouts(self._checkout, job.ref):
                raise gtd.GtdError(f"your own {job.branch} is checked out, or has commits that were never pushed")
        git.move_refs("take the job back", *(f"update {ref} {value}" for ref, value in refs_of(job).items()))
        JobFiles(self._checkout, job.name).write("status", **record._replace(worktree=None, host="local")._asdict())

    async def remove(self, job: JobRefs, *, force: bool) -> str:
        git, server = self._checkout.git, await self._server()
        if not force:
            require_not_running((await server.records([job]))[0])
            # A merge replays the commits, so only the copy that it made here can tell that they are merged.
            copy = read_jobs(git, job.name).get(job.name)
            require_merged(git, copy if copy and has_been(git, copy.ref, job.tip) else job)
        # The branch goes first, after which no worker can push it.
        await anyio.to_thread.run_sync(server.remote.delete, job)
        await server.end(job.name)
        return f"Removed from {server.remote.name}, where its branch was at {job.tip[:12]}."

    async def _server(self) -> TemporalServer:
        self._connected = self._connected or await TemporalServer.connect(self._checkout, self._temporal)
        return self._connected

    def _run_options(self) -> RunOptions:
        options, schedule = self._context.options, self._schedule
        agents = options.agent.values() if isinstance(options.agent, Mapping) else [options.agent or ""]
        if schedule.on_gate or options.answers.questions or not all(isinstance(agent, str) for agent in agents):
            raise gtd.UsageError("on_gate, answers and an agent that is an object cannot be handed to Temporal")
        limits = [float(limit) if isinstance(limit, Decimal) else limit for limit in options.limits]
        total = None if schedule.max_total_cost is None else float(schedule.max_total_cost)
        takeover = self._temporal.takeover_after
        return RunOptions(options.agent, options.permissions, limits, total, schedule.once, takeover, options.model)

    async def _poll(self, server: TemporalServer) -> None:
        """Report where the awaited jobs stand, and stop waiting for those that rest."""
        statuses = await server.workflow_statuses(list(self._awaited.values()))
        running = {record.name for record, _ in statuses if record.status == "running"}
        self._have_run |= running
        self._idle_polls = 0 if running else self._idle_polls + 1
        resting = {record.name for record, busy in statuses if not (busy or self._was_paused_on_the_way(record))}
        if resting:
            # A record counts only beside the tip that it describes.
            fetched = await server.jobs()
            self._awaited = {name: fetched[name] for name in self._awaited if name in fetched}
            statuses = await server.workflow_statuses(list(self._awaited.values()))
        for record, busy in statuses:
            self._context.on_status(record)
            if record.name in resting and not busy:
                self._end(record)
            elif busy and self._idle_polls == _POLLS_BEFORE_NOTICE:
                self._context.notice(record.name, "Waiting for a `gtd-fleet worker` to take it.")

    def _was_paused_on_the_way(self, record: JobRecord) -> bool:
        return record.status == "paused" and record.name in self._have_run

    def _end(self, record: JobRecord) -> None:
        if record.reason == "gate":
            record = record._replace(message=paragraphs(record.message or "", _AT_A_GATE.format(**record._asdict())))
        self._outcomes[record.name] = outcome_of(record)
        self._awaited.pop(record.name, None)
        for event in closing_events(self._outcomes[record.name]):
            self._context.emit(record.name, event)
