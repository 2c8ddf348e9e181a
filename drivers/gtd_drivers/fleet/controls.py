"""What a person tells a job from another terminal: to pause, to stop, to go on or to go away."""

from collections.abc import Callable

import gtd
from gtd_drivers.jobs import worktrees
from gtd_drivers.jobs.checkout import Checkout
from gtd_drivers.jobs.files import Hold, JobFiles
from gtd_drivers.jobs.refs import OWN, Job
from gtd_drivers.jobs.replay import LockedJob, locked_job
from gtd_drivers.jobs.status import JobRecord, StatusReader

DONE = "It is done already."
_FORCE = "To remove it all the same, and lose that, add --force."


def hold(checkout: Checkout, job: Job, status: Hold, *, now: bool = False) -> str:
    """Keep a job from its next beat until it is resumed; with `now`, also end the beat that it is in."""
    record = StatusReader(checkout).record(job)
    if record.status != "done":
        JobFiles(checkout, job.name).write("hold", status=status, now=now)
    return held_text(record, status, now=now)


def held_text(record: JobRecord, status: Hold, *, now: bool = False) -> str:
    if record.status == "done":
        return DONE
    return f"It will be {status} when its beat ends." if record.status == "running" and not now else f"It is {status}."


def resume(checkout: Checkout, job: Job, *, accept: bool) -> str:
    """Lift any hold, and have a run take the job up; `accept` is consent to what it rests at, and to no later thing."""
    record, files = StatusReader(checkout).record(job), JobFiles(checkout, job.name)
    if accept:
        require_something_to_accept(record)
    if record.status == "done":
        return DONE
    if record.status != "running":
        # A consent that no run has acted on yet still stands.
        files.write("resume", accept=job.tip if accept else (files.read("resume") or {}).get("accept"))
    files.clear("hold")
    return "It goes on in the run that is under way, or else in the next `gtd-fleet run`."


def require_something_to_accept(record: JobRecord) -> None:
    if record.status == "running":
        raise gtd.UsageError("it is running, so there is nothing to accept")


def require_not_running(record: JobRecord, hint: str = f"Stop it first. {_FORCE}") -> None:
    if record.status == "running":
        raise gtd.GtdError("it is running", hint)


async def remove(checkout: Checkout, job: Job, say: Callable[[str], object], *, force: bool) -> str:
    """Delete a job's worktree, branch and files."""
    files = JobFiles(checkout, job.name)
    record = StatusReader(checkout).record(job)
    if not force:
        require_not_running(record)
    elif record.status == "running":
        files.write("hold", status="stopped", now=True)
    async with locked_job(checkout, job.name, say) as held:
        job = held.job
        held.require_sole_checkout()
        if not force:
            _require_nothing_to_lose(held)
        if held.git_dir:
            worktrees.drop(checkout, held.path)
        await worktrees.discard(checkout, checkout.scratch(job.name))
        deletions = (f"delete {prefix}{job.name}" for prefix in (OWN.briefs, OWN.new))
        checkout.git.move_refs("remove the job", f"delete {job.ref} {job.tip}", *deletions)
        files.sweep()
    return f"Removed. Its branch was at {job.tip[:12]}."


def require_merged(held: LockedJob) -> None:
    """Refuse to lose a sketch that has not landed, or a commit that only jobs' branches have."""
    if held.job.new and held.job.tip == held.job.base:
        raise gtd.GtdError("its sketch has not been worked on", _FORCE)
    if held.commits("--exclude=gtd/*", "--branches"):
        raise gtd.GtdError("it has commits that are not merged", _FORCE)


def _require_nothing_to_lose(held: LockedJob) -> None:
    require_merged(held)
    held.require_clean(_FORCE)
    if not (held.git_dir and (held.path / ".gitmodules").exists()):
        return
    # What is inside a submodule is no pending change to gtd, and its commits live in the worktree's git dir.
    unsaved = "git status --porcelain; git rev-list --max-count=1 --all --not --remotes --tags"
    asking = f'if [ -n "$({unsaved})" ]; then echo "$displaypath"; fi'
    if paths := held.checkout.git.at(held.path)("submodule", "foreach", "--quiet", "--recursive", asking).splitlines():
        raise gtd.GtdError(f"these submodules have edits or commits that were never pushed:{gtd.rows(paths)}", _FORCE)
