"""Where each job stands: as its driver recorded it while that still holds, and otherwise as its branch says."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, Literal, NamedTuple, get_args

import gtd
from gtd_drivers.jobs.checkout import Checkout
from gtd_drivers.jobs.files import Hold, JobFiles
from gtd_drivers.jobs.refs import Job

Status = Literal["running", "paused", "blocked", "done", "stopped", "error"]
QUEUED = "queued"
"""The reason that a run's own table gives for a job that is waiting for a slot."""
_LAPSE = timedelta(seconds=30)


class JobRecord(NamedTuple):
    """A job's status file, and its entry in `status --json`."""

    name: str
    branch: str
    worktree: str | None
    status: Status = "stopped"
    state: str | None = None
    turns: int = 0
    cost: float | None = None
    pid: int | None = None
    heartbeat: str | None = None
    tip: str | None = None
    """The commit of the branch that this describes; None while it is running."""
    reason: str | None = None
    """The outcome of its last run."""
    message: str | None = None

    def held(self, hold: Hold | None) -> "JobRecord":
        """Return the record as it reads once a person has paused or stopped the job."""
        return self if not hold or self.status in ("running", "done") else self._replace(status=hold)


_TYPES = str, str, str | None, str, str | None, int, float | int | None, int | None, *[str | None] * 4


class StatusReader:
    """Reads records; only for a job whose own is lost or out of date does it turn to the engine."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout

    def record(self, job: Job) -> JobRecord:
        """Return where the job stands, whatever hold is on it."""
        found = recorded(JobFiles(self._checkout, job.name))
        return found if found and is_running(found) else self._resting(job, found)

    def at_rest(self, job: Job) -> JobRecord:
        """Return where a job stands whose lock the caller holds."""
        return self._resting(job, recorded(JobFiles(self._checkout, job.name)))

    def _resting(self, job: Job, found: JobRecord | None) -> JobRecord:
        if found and found.tip == job.tip and found.status != "running":
            # The repository may have been moved since.
            return found._replace(worktree=found.worktree and str(self._checkout.worktree(job.name)))
        record = self.derived(job)
        # Only a driver knows of money that no landing records.
        return record._replace(cost=found.cost) if found and (found.cost or 0) > (record.cost or 0) else record

    def records(self, jobs: Iterable[Job]) -> list[JobRecord]:
        """Return where the jobs stand, as a person is told."""
        return [self.record(job).held(JobFiles(self._checkout, job.name).hold) for job in jobs]

    def derived(self, job: Job) -> JobRecord:
        """Return what the branch alone says."""
        workflow = self._engine.config().workflow
        record = JobRecord(
            job.name, job.branch, str(self._checkout.worktree(job.name)), state=workflow.initial, tip=job.tip
        )
        if job.tip == job.base or not (log := self._engine.log(job.tip)).turns:
            return record if job.new else record._replace(status="done", reason="complete")
        kinds = {name: state.kind for name, state in workflow.states.items()}
        turns = [logged.turn for logged in log.turns]
        prompted = sum(turn.actor != "human" and kinds.get(turn.source) == "prompt" for turn in turns)
        record = record._replace(turns=prompted, cost=None if log.cost is None else float(log.cost))
        if not log.under_way:
            return record._replace(status="done", reason="complete")
        record = record._replace(state=turns[-1].target)
        return record._replace(status="blocked", reason="gate") if kinds.get(turns[-1].target) == "message" else record

    def require_no_process(self, branch: str, tip: str) -> None:
        """Refuse to build on a branch that is in the middle of a process."""
        if (log := self._engine.log(tip)).under_way:
            message = f'{branch} is in the middle of a process, at "{log.turns[-1].turn.target}"'
            raise gtd.Refusal("under-way", message, "Finish it with `gtd-loop`, or end it with `gtd abandon | bash`.")

    @cached_property
    def _engine(self) -> "gtd.Engine":
        return self._checkout.engine()


def recorded(files: JobFiles) -> JobRecord | None:
    """Return a job's status file, unless it is missing or damaged."""
    fields: dict[str, Any] = files.read("status") or {}
    if fields.keys() != set(JobRecord._fields):
        return None
    record = JobRecord(**fields)
    return record if all(map(isinstance, record, _TYPES)) and record.status in get_args(Status) else None


def is_running(record: JobRecord) -> bool:
    """Whether the record's driver is alive and has been heard from."""
    if record.status != "running":
        return False
    try:
        return is_recent(datetime.fromisoformat(record.heartbeat or "")) and is_alive(record.pid)
    except (ValueError, TypeError):
        return False


def is_alive(pid: object) -> bool:
    """Whether this is the id of a process that has not ended."""
    if not isinstance(pid, int) or pid <= 0:
        return False
    import psutil

    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except (psutil.NoSuchProcess, OverflowError):
        return False


def is_recent(heartbeat: datetime) -> bool:
    return datetime.now(UTC) - heartbeat <= _LAPSE


def now() -> str:
    """Return the present time, as a heartbeat spells it."""
    return datetime.now(UTC).isoformat(timespec="seconds")


def total_cost(records: Iterable[JobRecord]) -> float | None:
    """Add up the costs that are known."""
    costs = [record.cost for record in records if record.cost is not None]
    return round(sum(costs), 10) if costs else None
