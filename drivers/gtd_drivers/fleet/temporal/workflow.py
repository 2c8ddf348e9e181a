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
class Order:
    """The options that a job was last handed over with."""

    agent: str | None = None
    permissions: Literal["edit", "full"] | None = None
    limits: list[Any] = field(default_factory=list)
    max_total_cost: float | None = None
    once: bool = False
    takeover_seconds: float = 30


@dataclass
class Posting:
    """All that is known of a job here; it is also the workflow's memo, which can be read with no worker alive."""

    name: str
    order: Order = field(default_factory=Order)
    hold: str | None = None
    due: bool = False
    accept: str | None = None
    """The tip at which a person has consented to going on."""
    record: dict[str, Any] | None = None


@workflow.defn(name="gtd-job")
class JobWorkflow:
    """Has a worker drive the job whenever a signal says that it may move."""

    @workflow.init
    def __init__(self, posting: Posting) -> None:
        self._posting = posting

    @workflow.run
    async def run(self, posting: Posting) -> None:
        while (posting.record or {}).get("status") != "done":
            await workflow.wait_condition(lambda: posting.due and not posting.hold)
            if workflow.info().is_continue_as_new_suggested():
                workflow.continue_as_new(posting)
            posting.due, consent = False, posting.accept
            posting.record = await self._drive()
            if posting.accept == consent:
                posting.accept = None
            self._post()

    @workflow.signal
    def wake(self, order: Order, accept: str | None) -> None:
        """Drive the job under these terms, unless a person holds it."""
        self._posting.order, self._posting.due = order, True
        self._posting.accept = accept or self._posting.accept
        self._post()

    @workflow.signal
    def resume(self, accept: str | None) -> None:
        self._posting.hold = None
        self.wake(self._posting.order, accept)

    @workflow.signal
    def hold(self, status: str) -> None:
        self._posting.hold = status
        self._post()

    async def _drive(self) -> dict[str, Any]:
        try:
            record: dict[str, Any] = await workflow.execute_activity(
                DRIVE,
                self._posting,
                start_to_close_timeout=_LONGEST_RUN,
                heartbeat_timeout=timedelta(seconds=self._posting.order.takeover_seconds),
                retry_policy=_RETRIES,
            )
        except ActivityError:
            return {"status": "error", "reason": "error"}
        return record

    def _post(self) -> None:
        workflow.upsert_memo({MEMO: self._posting})
