"""A Temporal server together with a remote: what the jobs there are doing, and how to tell them things."""

import socket
from collections.abc import Iterable
from datetime import UTC
from typing import NamedTuple

import anyio
from temporalio.api.enums.v1 import PendingActivityState
from temporalio.client import Client, WorkflowExecutionDescription, WorkflowExecutionStatus
from temporalio.envconfig import ClientConfig
from temporalio.service import RPCError, RPCStatusCode

import gtd
from gtd_drivers.fleet.temporal import Temporal
from gtd_drivers.fleet.temporal.remote import Remote
from gtd_drivers.fleet.temporal.workflow import MEMO, JobState, JobWorkflow
from gtd_drivers.jobs.checkout import REMOTE_KEY, SERVER_KEY, Checkout
from gtd_drivers.jobs.refs import JobRefs
from gtd_drivers.jobs.status import JobRecord, StatusReader, is_alive, is_recent

_CONNECT_SECONDS = 15
_POLL_SECONDS = 0.1
_ON_THE_WORKER = "The worker's output says why."


class WorkflowStatus(NamedTuple):
    """A job's record, and whether Temporal has yet to do something for it."""

    record: JobRecord
    busy: bool = False


class TemporalServer:
    """The jobs of one repository on one server."""

    def __init__(self, client: Client, remote: Remote, identity: str) -> None:
        self.client = client
        self.remote = remote
        self.queue = f"gtd-{identity}"

    @classmethod
    async def connect(cls, checkout: Checkout, temporal: Temporal) -> "TemporalServer":
        """Connect, with the namespace, TLS and API key that Temporal's own variables and profile give."""
        if not (address := temporal.address or checkout.settings.get(SERVER_KEY)):
            raise gtd.UsageError("a remote is named, but no Temporal server", "Name one with --temporal.")
        remote = Remote(checkout, temporal.remote or checkout.settings.get(REMOTE_KEY, "origin"))
        try:
            options = ClientConfig.load_client_connect_config(override_env_vars=checkout.env)
            options["target_host"] = address
            with anyio.fail_after(_CONNECT_SECONDS):
                client = await Client.connect(**options)
        except (RuntimeError, ValueError, TimeoutError) as error:
            remembered = checkout.settings.get(SERVER_KEY) == address
            hint = f"To forget this server: git config --unset {SERVER_KEY}" if remembered else None
            raise gtd.GtdError(f"cannot reach Temporal at {address}: {str(error) or 'no answer'}", hint) from error
        return cls(client, remote, await anyio.to_thread.run_sync(remote.identity))

    def remember(self) -> None:
        """Have the other commands in this clone include the server's jobs."""
        git = self.remote.checkout.git
        git("config", SERVER_KEY, self.client.service_client.config.target_host)
        git("config", REMOTE_KEY, self.remote.name)

    async def jobs(self) -> dict[str, JobRefs]:
        return await anyio.to_thread.run_sync(self.remote.fetch)

    async def signal(self, name: str, signal: str, *args: object) -> None:
        """Signal a job's workflow, which is started if there is none: the remote has all that it needs."""
        await self.client.start_workflow(
            JobWorkflow.run,
            JobState(name),
            id=self._id(name),
            task_queue=self.queue,
            start_signal=signal,
            start_signal_args=args,
        )

    async def end(self, name: str) -> None:
        """End a job's workflow, if it has one that is open."""
        found = await self._describe(name)
        if found and found.status == WorkflowExecutionStatus.RUNNING:
            await self.client.get_workflow_handle(self._id(name)).terminate(reason="The job was removed.")

    async def is_held(self, name: str) -> bool:
        """Whether a person has paused or stopped the job, by any signal sent before now."""
        # Not a query, which fails if it happens to be handed to a lost worker.
        while (found := await self._describe(name)) and found.raw_description.HasField("pending_workflow_task"):  # noqa: ASYNC110
            await anyio.sleep(_POLL_SECONDS)
        state = await found.memo_value(MEMO, None, type_hint=JobState) if found else None
        return not state or state.hold is not None

    async def records(self, jobs: Iterable[JobRefs]) -> list[JobRecord]:
        return [status.record for status in await self.workflow_statuses(jobs)]

    async def workflow_statuses(self, jobs: Iterable[JobRefs]) -> list[WorkflowStatus]:
        statuses = StatusReader(self.remote.checkout)
        found = [await self._workflow_status(job, statuses) for job in jobs]
        return [status._replace(record=status.record._replace(host="temporal")) for status in found]

    async def _workflow_status(self, job: JobRefs, statuses: StatusReader) -> WorkflowStatus:
        found = await self._describe(job.name)
        if found and (record := await self._running(found)):
            return WorkflowStatus(record, busy=True)
        state = await found.memo_value(MEMO, None, type_hint=JobState) if found else None
        told = (state and state.record) or {}
        if told.get("tip") == job.tip:
            record = JobRecord(**told)
        else:
            record = (await anyio.to_thread.run_sync(statuses.derived, job))._replace(worktree=None)
        if told and "tip" not in told and record.status != "done":
            record = record._replace(**told)
        if record.status == "error" or (record.status == "blocked" and record.reason != "gate"):
            record = record._replace(message=_ON_THE_WORKER)
        if not (found and found.status == WorkflowExecutionStatus.RUNNING):
            return WorkflowStatus(record)
        raw, hold = found.raw_description, state and state.hold
        busy = raw.HasField("pending_workflow_task") or bool(raw.pending_activities)
        return WorkflowStatus(record.with_hold("paused" if hold == "paused" else "stopped" if hold else None), busy)

    async def _running(self, found: WorkflowExecutionDescription) -> JobRecord | None:
        for activity in found.raw_description.pending_activities:
            started = activity.state == PendingActivityState.PENDING_ACTIVITY_STATE_STARTED
            if not (started and (payloads := activity.heartbeat_details.payloads)):
                continue
            heard = activity.last_heartbeat_time.ToDatetime(UTC)
            record = JobRecord(**(await self.client.data_converter.decode(payloads))[0])
            here = activity.last_worker_identity.endswith(f"@{socket.gethostname()}")
            if record.status == "running" and is_recent(heard) and (not here or is_alive(record.pid)):
                return record._replace(heartbeat=heard.isoformat(timespec="seconds"))
        return None

    async def _describe(self, name: str) -> WorkflowExecutionDescription | None:
        try:
            return await self.client.get_workflow_handle(self._id(name)).describe()
        except RPCError as error:
            if error.status == RPCStatusCode.NOT_FOUND:
                return None
            raise

    def _id(self, name: str) -> str:
        return f"{self.queue}/{name}"
