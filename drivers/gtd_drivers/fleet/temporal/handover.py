"""Handing jobs to Temporal and watching them, and taking them back to merge or remove them."""

from collections.abc import Mapping
from decimal import Decimal
from typing import cast

import anyio

import gtd
from gtd_drivers import events
from gtd_drivers.events import Outcome, Reason
from gtd_drivers.fleet.controls import require_merged, require_not_running
from gtd_drivers.fleet.job_run import Observer, closing_events
from gtd_drivers.fleet.temporal.server import TemporalJobs
from gtd_drivers.fleet.temporal.workflow import Order
from gtd_drivers.jobs import worktrees
from gtd_drivers.jobs.checkout import Checkout
from gtd_drivers.jobs.files import JobFiles
from gtd_drivers.jobs.refs import Brief, Job, refs_of
from gtd_drivers.jobs.replay import LockedJob
from gtd_drivers.jobs.sketches import new_jobs
from gtd_drivers.jobs.status import JobRecord

_POLL_SECONDS = 0.5
_PATIENT_POLLS = 20
_MESSAGES = {
    "complete": "The process is complete.",
    "gate": "Answer on the branch {branch} in your own clone, land, push, and `gtd-fleet resume {name}`.",
}


async def hand_over(
    server: TemporalJobs, briefs: Mapping[str, Brief], order: Order, audience: Observer, *, accept: bool
) -> list[Outcome]:
    """Push the new jobs, wake every job that can move, and return how each came to rest."""
    remote = server.remote
    remote.publish(new_jobs(remote.checkout, briefs, await server.jobs()))
    server.remember()
    jobs = await server.jobs()
    waiting = []
    for record in await server.records(jobs.values()):
        audience.record(record)
        if record.status != "done":
            consent = jobs[record.name].tip if accept and record.status != "running" else None
            await server.signal(record.name, "wake", order, consent)
            audience.event(record.name, events.RunStart(record.worktree or "", record.state))
            waiting.append(jobs[record.name])
    return await _watch(server, waiting, audience)


async def _watch(server: TemporalJobs, jobs: list[Job], audience: Observer) -> list[Outcome]:
    outcomes, idle_polls, ran = [], 0, set()
    while jobs:
        await anyio.sleep(_POLL_SECONDS)
        sightings = await server.sightings(jobs)
        running = {record.name for record, _ in sightings if record.status == "running"}
        ran |= running
        idle_polls = 0 if running else idle_polls + 1
        resting = [record.name for record, busy in sightings if not (busy or _is_awaited(record, ran))]
        if resting:
            # Its record counts only beside the tip that it describes.
            fetched = await server.jobs()
            jobs = [fetched[job.name] for job in jobs if job.name in fetched]
            sightings = await server.sightings(jobs)
        for record, busy in sightings:
            audience.record(record)
            if record.name in resting and not busy:
                outcomes.append(_ending(record, audience))
                jobs = [job for job in jobs if job.name != record.name]
            elif busy and idle_polls == _PATIENT_POLLS:
                audience.notice(record.name, "Waiting for a `gtd-fleet worker` to take it.")
    return outcomes


def _is_awaited(record: JobRecord, ran: set[str]) -> bool:
    return record.status == "paused" and record.name in ran


def _ending(record: JobRecord, audience: Observer) -> Outcome:
    reason = cast(Reason, "paused" if record.status in ("paused", "stopped") else record.reason)
    message = record.message or _MESSAGES.get(reason, "").format(**record._asdict())
    cost = None if record.cost is None else Decimal(str(record.cost))
    outcome = Outcome(reason, message, record.state, None, cost, record.turns)
    for event in closing_events(outcome):
        audience.event(record.name, event)
    return outcome


async def take_back(server: TemporalJobs, job: Job) -> None:
    """Make a local job of one that is done."""
    checkout = server.remote.checkout
    (record,) = await server.records([job])
    if record.status != "done":
        raise gtd.Refusal("under-way", f'it is not finished: it rests at "{record.state}"')
    # There is such a branch where a person has answered a gate.
    if (ours := checkout.git.commit(job.ref)) and ours != job.tip:
        pushed = _has_been(checkout, server.remote.prefixes.branches + job.name, ours)
        if not pushed or worktrees.checkouts(checkout, job.ref):
            raise gtd.GtdError(f"your own {job.branch} is checked out, or has commits that were never pushed")
    checkout.git.move_refs("take the job back", *(f"update {ref} {value}" for ref, value in refs_of(job).items()))
    JobFiles(checkout, job.name).write("status", **record._replace(worktree=None)._asdict())


async def require_removable(server: TemporalJobs, job: Job, local: Job | None) -> None:
    """Refuse to remove from the remote what is running, or what is nowhere else."""
    checkout = server.remote.checkout
    (record,) = await server.records([job])
    require_not_running(record)
    if not (local and _has_been(checkout, local.ref, job.tip)):
        require_merged(LockedJob(checkout, job, record, None))


async def remove(server: TemporalJobs, job: Job) -> str:
    """Delete a job from the remote, after which no worker can push it, and end its workflow."""
    await anyio.to_thread.run_sync(server.remote.delete, job)
    await server.end(job.name)
    return f"Removed from {server.remote.name}. Its branch was at {job.tip[:12]}."


def _has_been(checkout: Checkout, ref: str, commit: str) -> bool:
    return commit in checkout.git("rev-list", "--walk-reflogs", ref, "--").split()
