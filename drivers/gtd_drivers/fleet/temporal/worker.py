"""`worker`: drives whichever jobs Temporal hands this clone, pushing each after every landing."""

import logging
from datetime import timedelta
from decimal import Decimal
from typing import Any

import anyio
from temporalio import activity
from temporalio.exceptions import ApplicationError
from temporalio.service import RPCError
from temporalio.worker import Worker

import gtd
from gtd_drivers.fleet.budget import SharedBudget
from gtd_drivers.fleet.context import FleetContext
from gtd_drivers.fleet.job_run import JobRun, JobRunOptions
from gtd_drivers.fleet.temporal import Temporal
from gtd_drivers.fleet.temporal.remote import Lease
from gtd_drivers.fleet.temporal.server import TemporalServer
from gtd_drivers.fleet.temporal.workflow import DRIVE, JobState, JobWorkflow, RunOptions
from gtd_drivers.jobs import worktrees
from gtd_drivers.jobs.locks import borrowed, repository_lock
from gtd_drivers.jobs.refs import OWN, JobRefs
from gtd_drivers.jobs.status import RED_BASELINE, JobRecord, StatusReader, total_cost
from gtd_drivers.loop.request import AgentOptions
from gtd_drivers.loop.settings import Limits

_HEARTBEAT_SECONDS = 0.5


async def serve(context: FleetContext, temporal: Temporal, slots: int) -> None:
    """Drive up to `slots` jobs at a time, until cancelled."""
    context.require_agent()
    context.prepare()
    server = await TemporalServer.connect(context.checkout, temporal)
    # An attempt says itself why it has ended, with no traceback.
    logging.getLogger("temporalio.activity").setLevel(logging.ERROR)
    context.notice("worker", f"Ready for up to {slots} jobs of {server.remote.name}.")

    @activity.defn(name=DRIVE)
    async def drive(state: JobState) -> dict[str, Any]:
        options = _overlaid(state.order, context.options)
        return await _Attempt(server, context._replace(options=options), state).work()

    worker = Worker(
        server.client,
        task_queue=server.queue,
        workflows=[JobWorkflow],
        activities=[drive],
        max_concurrent_activities=slots,
        max_heartbeat_throttle_interval=timedelta(seconds=2),
        # A workflow that is cached sticks to its worker, and would wait for a lost one.
        max_cached_workflows=0,
    )
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(_run_shielded, worker)
        try:
            await anyio.sleep_forever()
        finally:
            with anyio.CancelScope(shield=True):
                await worker.shutdown()


async def _run_shielded(worker: Worker) -> None:
    with anyio.CancelScope(shield=True):
        await worker.run()


class _Attempt:
    """One attempt at driving a job, from taking its lease to its last push."""

    def __init__(self, server: TemporalServer, context: FleetContext, state: JobState) -> None:
        self._server = server
        self._checkout = server.remote.checkout
        self._context = context
        self._state = state
        self._name = state.name
        self._run: JobRun | None = None
        self._result: JobRecord | None = None

    async def work(self) -> dict[str, Any]:
        # In a task of its own, where shields hold when Temporal cancels the activity.
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._take_and_drive, tasks.cancel_scope)
            while True:
                activity.heartbeat(*([_public(self._run.record)] if self._run else []))
                await anyio.sleep(_HEARTBEAT_SECONDS)
        if not self._result:
            raise ApplicationError("The worker could not drive the job. Its output says why.")
        return _public(self._result)

    async def _take_and_drive(self, scope: anyio.CancelScope) -> None:
        try:
            async with borrowed(
                self._checkout, self._name, lambda: self._say("Waiting for an earlier attempt to end.")
            ):
                self._result = await self._drive(await anyio.to_thread.run_sync(Lease, self._server.remote, self._name))
        except Exception as error:
            # Told here and not to Temporal, since what git or a hook has printed may hold a secret.
            self._say(str(error) or repr(error))
        scope.cancel()

    async def _drive(self, lease: Lease) -> JobRecord:
        checkout = self._checkout
        job = await self._check_out(lease)
        record = await anyio.to_thread.run_sync(StatusReader(checkout).at_rest, job)
        await _push(lease, job)
        if record.status != "done":
            settings = await anyio.to_thread.run_sync(self._context.settings)
            options = JobRunOptions(
                settings, await self._budget(), self._state.accept == job.tip, self._state.order.once
            )
            self._run = JobRun(self._context, job, record, options)
            await self._drive_pushing(self._run, lease)
            record = self._run.record
        if record.status == "done":
            await worktrees.discard(checkout, checkout.worktree(job.name))
        return record

    async def _drive_pushing(self, run: JobRun, lease: Lease) -> None:
        failures = []

        async def may_go_on() -> bool:
            try:
                await _push(lease, run.job)
                return not await self._server.is_held(self._name)
            except (gtd.RepositoryError, RPCError) as error:
                # Not the job's fault, so it is for Temporal to try again.
                failures.append(error)
                return False

        try:
            await run.drive(may_go_on)
        finally:
            with anyio.CancelScope(shield=True):
                await _push(lease, run.job)
        if failures:
            raise failures[0]

    async def _check_out(self, lease: Lease) -> JobRefs:
        """Put this clone's branch where the remote's is, unless it only has landings that have yet to be pushed."""
        git, job = self._checkout.git, lease.job
        ours, seen = git.commit(job.ref), git.commit(lease.seen)
        if git.commit(OWN.briefs + job.name) or (ours and not seen and ours != job.tip):
            raise gtd.RepositoryError(f"this clone has a {job.branch} of its own", "Give the worker another clone.")
        if ours and job.tip in (ours, seen):
            git.move_refs("take the job", f"update {lease.seen} {job.tip}")
            return job._replace(tip=ours)
        await worktrees.discard(self._checkout, self._checkout.worktree(job.name))
        tracked = self._server.remote.name

        def branch() -> None:
            with repository_lock(self._checkout):
                git("branch", "--quiet", "--force", job.branch, job.tip)
                git("config", f"branch.{job.branch}.remote", tracked)
                git("config", f"branch.{job.branch}.merge", job.ref)
                git.move_refs("take the job", f"update {lease.seen} {job.tip}")

        await anyio.to_thread.run_sync(branch)
        return job

    async def _budget(self) -> SharedBudget | None:
        if (limit := self._state.order.max_total_cost) is None:
            return None
        server = self._server

        async def others() -> list[JobRecord]:
            return await server.records(job for job in (await server.jobs()).values() if job.name != self._name)

        async def spent() -> float | None:
            return total_cost([*await others(), *([self._run.record] if self._run else [])])

        return SharedBudget(Decimal(str(limit)), 1 + sum(record.status != "done" for record in await others()), spent)

    def _say(self, text: str) -> None:
        self._context.notice(self._name, text)


async def _push(lease: Lease, job: JobRefs) -> None:
    await anyio.to_thread.run_sync(lambda: lease.push(new=job.new))


def _overlaid(order: RunOptions, own: AgentOptions) -> AgentOptions:
    """Return the options that the job was handed over with, under those that the worker was started with."""
    pairs = zip(own.limits, Limits(*order.limits), strict=True)
    limits = Limits._make(theirs if ours is None else ours for ours, theirs in pairs)
    agent, model = own.agent or order.agent, own.model or order.model
    return AgentOptions(agent, model, own.permissions or order.permissions, limits, own.answers)


def _public(record: JobRecord) -> dict[str, Any]:
    # The message quotes agents, hooks and tests.
    return record._replace(message=RED_BASELINE if record.has_red_baseline else None)._asdict()
