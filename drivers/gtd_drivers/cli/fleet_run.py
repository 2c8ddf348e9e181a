"""The commands that drive jobs: `run`, here or on Temporal, and `worker`."""

import logging
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING

from gtd_drivers import agents
from gtd_drivers.cli.fleet_jobs import NamedJobs
from gtd_drivers.cli.views import fleet_status
from gtd_drivers.cli.views.fleet import audience
from gtd_drivers.events import Outcome
from gtd_drivers.fleet.job_run import FleetContext, JobOptions
from gtd_drivers.fleet.scheduler import Schedule, Scheduler
from gtd_drivers.jobs import shared_config
from gtd_drivers.jobs.checkout import Checkout
from gtd_drivers.jobs.files import JobFiles
from gtd_drivers.jobs.locks import repository_lock
from gtd_drivers.jobs.refs import Brief, make_jobs, read_jobs
from gtd_drivers.jobs.sketches import new_jobs
from gtd_drivers.jobs.status import StatusReader
from gtd_drivers.loop.settings import Settings

if TYPE_CHECKING:
    from gtd_drivers.fleet.temporal.workflow import Order

EventTypes = Collection[str] | None
"""The types of event to print as JSON, or None if a person is watching."""


async def run_here(
    checkout: Checkout, briefs: Mapping[str, Brief], terms: JobOptions, schedule: Schedule, types: EventTypes
) -> int:
    """Make the new jobs, drive all that can move, and return the exit status."""
    settings = _prepare(checkout, terms, needs_agent=bool(briefs))
    with repository_lock(checkout):
        existing = read_jobs(checkout.git)
        made = new_jobs(checkout, briefs, existing)
        for job in made:
            JobFiles(checkout, job.name).sweep()
        make_jobs(checkout.git, made)
    with audience(checkout.env, types) as view:
        runner = Scheduler(FleetContext(checkout, terms, settings, view), schedule)
        await runner.run([*existing.values(), *made])
    if types is None:
        print(f"\n{fleet_status.as_text(StatusReader(checkout).records(read_jobs(checkout.git).values()))}")
    return _exit_status(runner.outcomes.values(), types)


async def run_there(
    named_jobs: NamedJobs, briefs: Mapping[str, Brief], order: "Order", types: EventTypes, *, accept: bool
) -> int:
    """Hand the jobs to Temporal, wait until all rest, and return the exit status."""
    from gtd_drivers.fleet.temporal.handover import hand_over

    server = await named_jobs.server()
    with audience(named_jobs.checkout.env, types) as view:
        outcomes = await hand_over(server, briefs, order, view, accept=accept)
    if types is None:
        print(f"\n{await named_jobs.as_text()}")
    return _exit_status(outcomes, types)


async def work(named_jobs: NamedJobs, terms: JobOptions, slots: int, types: EventTypes) -> int:
    """Drive the jobs that Temporal hands this clone, until a signal."""
    from gtd_drivers.fleet.temporal.worker import serve

    _prepare(named_jobs.checkout, terms, needs_agent=True)
    server = await named_jobs.server()
    # The worker says itself why an attempt has ended, with no traceback.
    logging.getLogger("temporalio.activity").setLevel(logging.ERROR)
    with audience(named_jobs.checkout.env, types) as view:
        view.notice("worker", f"Ready for up to {slots} jobs of {server.remote.name}.")
        await serve(server, terms, view, slots)
    return 0


def _prepare(checkout: Checkout, terms: JobOptions, *, needs_agent: bool) -> Settings:
    """Find what would fail every job alike, and make the checkout's config hold in the worktrees."""
    own = checkout.engine().config()
    settings = terms.settings(checkout, own)
    if needs_agent:
        agents.choose(settings.agent, own.loop.get("agents"), checkout.env, settings.permissions)
    shared_config.share(checkout, own)
    return settings


def _exit_status(outcomes: Iterable[Outcome], types: EventTypes) -> int:
    statuses = {outcome.exit_code(headless=types is not None) for outcome in outcomes}
    return 1 if 1 in statuses else max(statuses, default=0)
