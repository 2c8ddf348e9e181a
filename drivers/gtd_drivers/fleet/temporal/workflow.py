"""One workflow for each job. It carries names and numbers; sketches, output and secrets never pass through it."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, Literal

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError

DRIVE = "gtd-drive"
MEMO = "gtd"
# The loop has limits of its own, and Temporal insists on one.
_LONGEST_RUN = timedelta(days=365)
_RETRIES = RetryPolicy(maximum_interval=timedelta(minutes=1), maximum_attempts=10)


@dataclass
class RunOptions:
    """The options that a job was last handed over with."""

    agent: Any = None
    """A name, or a name for each tier."""
    permissions: Literal["edit", "full"] | None = None
    limits: list[Any] = field(default_factory=list)
    max_total_cost: float | None = None
    once: bool = False
    takeover_seconds: float = 30
    model: str | None = None


@dataclass
class JobState:
    """All that is known of a job here; it is also the workflow's memo, which can be read with no worker alive."""

    name: str
    order: RunOptions = field(default_factory=RunOptions)
    hold: str | None = None
    due: bool = False
    accept: str | None = None
    """The tip at which a person has consented to going on."""
    record: dict[str, Any] | None = None


@workflow.defn(name="gtd-job")
class JobWorkflow:
    """Has a worker drive the job whenever a signal says that it may move."""

    @workflow.init
    def __init__(self, state: JobState) -> None:
        self._state = state

    @workflow.run
    async def run(self, state: JobState) -> None:
        while (state.record or {}).get("status") != "done":
            await workflow.wait_condition(lambda: state.due and not state.hold)
            if workflow.info().is_continue_as_new_suggested():
                workflow.continue_as_new(state)
            state.due, consent = False, state.accept
            state.record = await self._drive()
            if state.accept == consent:
                state.accept = None
            self._post()

    @workflow.signal
    def wake(self, order: RunOptions, accept: str | None) -> None:
        """Drive the job with these options, unless a person holds it."""
        self._state.order, self._state.due = order, True
        self._state.accept = accept or self._state.accept
        self._post()

    @workflow.signal
    def resume(self, accept: str | None) -> None:
        self._state.hold = None
        self.wake(self._state.order, accept)

    @workflow.signal
    def hold(self, status: str) -> None:
        self._state.hold = status
        self._post()

    async def _drive(self) -> dict[str, Any]:
        try:
            record: dict[str, Any] = await workflow.execute_activity(
                DRIVE,
                self._state,
                start_to_close_timeout=_LONGEST_RUN,
                heartbeat_timeout=timedelta(seconds=self._state.order.takeover_seconds),
                retry_policy=_RETRIES,
            )
        except ActivityError:
            return {"status": "error", "reason": "error"}
        return record

    def _post(self) -> None:
        workflow.upsert_memo({MEMO: self._state})
