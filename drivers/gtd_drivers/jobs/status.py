"""Where each job stands: as its run recorded it while that still holds, and otherwise as its branch says."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

import gtd
from gtd_drivers.jobs.checkout import Checkout
from gtd_drivers.jobs.files import Hold, JobFiles
from gtd_drivers.jobs.merge_state import MergeState, merge_states
from gtd_drivers.jobs.reachability import is_finished, own_commits
from gtd_drivers.jobs.refs import JobRefs

Status = Literal["running", "paused", "blocked", "done", "stopped", "error"]
QUEUED = "queued"
"""The reason that a run's own table gives for a job that is waiting for a slot."""
ABANDONED = "abandoned"
"""The reason of a job whose process is gone and has left no commit."""
UNREVIEWED = (
    "Its branch has commits that no finished process made, as after an amend or `gtd abandon`.\n"
    "`git reflog {branch}` lists its turns. Reset the branch to one of them to go on, or remove the job."
)
RED_BASELINE = (
    "A job's worktree has none of your ignored files, such as dependencies or .env. "
    "If the tests need those, set `loop.setup` to a command that provides them, and try again."
)
_HEARTBEAT_LASTS = timedelta(seconds=30)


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
    merge: MergeState | None = None
    """For a job that is done. Only `status` works it out, as it changes with other branches."""
    host: str = "local"

    @property
    def is_over(self) -> bool:
        """Whether its process is done or abandoned, so that no run has anything to drive."""
        return self.status == "done" or self.reason == ABANDONED

    @property
    def has_red_baseline(self) -> bool:
        """Whether it waits because its tests fail without the agent's changes."""
        return RED_BASELINE in (self.message or "")

    def with_hold(self, hold: Hold | None) -> "JobRecord":
        """Return the record as it reads once a person has paused or stopped the job."""
        return self if not hold or self.status == "running" or self.is_over else self._replace(status=hold)


_TYPES = str, str, str | None, str, str | None, int, float | int | None, int | None, *[str | None] * 5, str


class StatusReader:
    """Reads records; only for a job whose own is lost or out of date does it turn to the engine."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout

    def record(self, job: JobRefs) -> JobRecord:
        """Return where the job stands, whatever hold is on it."""
        found = recorded(JobFiles(self._checkout, job.name))
        return found if found and is_running(found) else self._resting(job, found)

    def at_rest(self, job: JobRefs) -> JobRecord:
        """Return where a job stands whose lock the caller holds."""
        return self._resting(job, recorded(JobFiles(self._checkout, job.name)))

    def _resting(self, job: JobRefs, found: JobRecord | None) -> JobRecord:
        if found and found.tip == job.tip and found.status != "running":
            # The repository may have been moved since.
            return found._replace(worktree=found.worktree and str(self._checkout.worktree(job.name)))
        record = self.derived(job)
        # Only a run knows of money that no landing records.
        return record._replace(cost=found.cost) if found and (found.cost or 0) > (record.cost or 0) else record

    def records(self, jobs: Iterable[JobRefs]) -> list[JobRecord]:
        """Return where the jobs stand, as a person is told."""
        records = {job: self.record(job).with_hold(JobFiles(self._checkout, job.name).hold) for job in jobs}
        return with_merge_states(self._checkout, records)

    def derived(self, job: JobRefs) -> JobRecord:
        """Return what the branch alone says."""
        git, config = self._checkout.git, self._engine.config()
        worktree = str(self._checkout.worktree(job.name))
        record = JobRecord(job.name, job.branch, worktree, state=config.workflow.initial, tip=job.tip)
        if job.tip == job.base:
            return record if job.new else record._replace(reason=ABANDONED)
        log = self._engine.log(job.tip)
        counted = record._replace(turns=log.agent_turns, cost=None if log.cost is None else float(log.cost))
        if log.under_way:
            state = config.workflow.states.get(name := log.turns[-1].turn.target)
            at_gate = state and state.kind == "message"
            return (
                counted._replace(state=name, status="blocked", reason="gate")
                if at_gate
                else counted._replace(state=name)
            )
        if is_finished(git, job, self._engine):
            return counted._replace(status="done", reason="complete")
        if job.new:
            return record
        if own_commits(git, job):
            return record._replace(status="error", reason="error", message=UNREVIEWED.format(branch=job.branch))
        return record._replace(reason=ABANDONED)

    def require_no_process(self, branch: str, tip: str) -> None:
        """Refuse to build on a branch that is in the middle of a process."""
        if (log := self._engine.log(tip)).under_way:
            message = f'{branch} is in the middle of a process, at "{log.turns[-1].turn.target}"'
            raise gtd.Refusal("under-way", message, "Finish it with `gtd-loop`, or end it with `gtd abandon | bash`.")

    @cached_property
    def _engine(self) -> "gtd.Engine":
        return self._checkout.engine()


def with_merge_states(checkout: Checkout, records: Mapping[JobRefs, JobRecord]) -> list[JobRecord]:
    """Return the records, saying of each job that is done whether it is merged."""
    states = merge_states(checkout, [job for job, record in records.items() if record.status == "done"])
    return [record._replace(merge=states.get(job.name)) for job, record in records.items()]


def status_paths(checkout: Checkout) -> list[Path]:
    """Return the files and folders that are written whenever a job's files or any branch change."""
    jobs, store = checkout.state_dir / "jobs", checkout.common_dir
    return [jobs, *jobs.glob("*"), *store.glob("refs/heads/**/"), store / "packed-refs", store / "reftable"]


def recorded(files: JobFiles) -> JobRecord | None:
    """Return a job's status file, unless it is missing or damaged."""
    fields: dict[str, Any] = files.read("status") or {}
    if not {"name", "branch", "worktree"} <= fields.keys() <= set(JobRecord._fields):
        return None
    record = JobRecord(**fields)
    return record if all(map(isinstance, record, _TYPES)) and record.status in get_args(Status) else None


def is_running(record: JobRecord) -> bool:
    """Whether the record's run is alive and has been heard from."""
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
    return datetime.now(UTC) - heartbeat <= _HEARTBEAT_LASTS


def now() -> str:
    """Return the present time, as a heartbeat spells it."""
    return datetime.now(UTC).isoformat(timespec="seconds")


def total_cost(records: Iterable[JobRecord]) -> float | None:
    """Add up the costs that are known."""
    costs = [record.cost for record in records if record.cost is not None]
    return round(sum(costs), 10) if costs else None
