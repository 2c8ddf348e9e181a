"""The commands that drive jobs: `run`, here or on Temporal, and `worker`."""

import logging
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING

from gtd_drivers import agents
from gtd_drivers.cli.fleet_jobs import Roster
from gtd_drivers.cli.views import fleet_status
from gtd_drivers.cli.views.fleet import audience
from gtd_drivers.events import Outcome
from gtd_drivers.fleet.job_run import Crew, Terms
from gtd_drivers.fleet.scheduler import Pace, Runner
from gtd_drivers.jobs import shared_config
from gtd_drivers.jobs.checkout import Fleet
from gtd_drivers.jobs.files import Desk
from gtd_drivers.jobs.locks import repository_lock
from gtd_drivers.jobs.refs import Brief, make_jobs, read_jobs
from gtd_drivers.jobs.sketches import new_jobs
from gtd_drivers.jobs.status import Survey
from gtd_drivers.loop.settings import Settings

if TYPE_CHECKING:
    from gtd_drivers.fleet.temporal.workflow import Order

EventTypes = Collection[str] | None
"""The types of event to print as JSON, or None if a person is watching."""


async def run_here(fleet: Fleet, briefs: Mapping[str, Brief], terms: Terms, pace: Pace, types: EventTypes) -> int:
    """Make the new jobs, drive all that can move, and return the exit status."""
    settings = _prepare(fleet, terms, needs_agent=bool(briefs))
    with repository_lock(fleet):
        existing = read_jobs(fleet.git)
        made = new_jobs(fleet, briefs, existing)
        for job in made:
            Desk(fleet, job.name).sweep()
        make_jobs(fleet.git, made)
    with audience(fleet.env, types) as view:
        runner = Runner(Crew(fleet, terms, settings, view), pace)
        await runner.run([*existing.values(), *made])
    if types is None:
        print(f"\n{fleet_status.as_text(Survey(fleet).records(read_jobs(fleet.git).values()))}")
    return _exit_status(runner.outcomes.values(), types)


async def run_there(
    roster: Roster, briefs: Mapping[str, Brief], order: "Order", types: EventTypes, *, accept: bool
) -> int:
    """Hand the jobs to Temporal, wait until all rest, and return the exit status."""
    from gtd_drivers.fleet.temporal.handover import hand_over

    server = await roster.server()
    with audience(roster.fleet.env, types) as view:
        outcomes = await hand_over(server, briefs, order, view, accept=accept)
    if types is None:
        print(f"\n{await roster.as_text()}")
    return _exit_status(outcomes, types)


async def work(roster: Roster, terms: Terms, slots: int, types: EventTypes) -> int:
    """Drive the jobs that Temporal hands this clone, until a signal."""
    from gtd_drivers.fleet.temporal.worker import serve

    _prepare(roster.fleet, terms, needs_agent=True)
    server = await roster.server()
    # The worker says itself why an attempt has ended, with no traceback.
    logging.getLogger("temporalio.activity").setLevel(logging.ERROR)
    with audience(roster.fleet.env, types) as view:
        view.notice("worker", f"Ready for up to {slots} jobs of {server.remote.name}.")
        await serve(server, terms, view, slots)
    return 0


def _prepare(fleet: Fleet, terms: Terms, *, needs_agent: bool) -> Settings:
    """Find what would fail every job alike, and make the checkout's config hold in the worktrees."""
    own = fleet.engine().config()
    settings = terms.settings(fleet, own)
    if needs_agent:
        agents.choose(settings.agent, own.loop.get("agents"), fleet.env, settings.permissions)
    shared_config.share(fleet, own)
    return settings


def _exit_status(outcomes: Iterable[Outcome], types: EventTypes) -> int:
    statuses = {outcome.exit_code(headless=types is not None) for outcome in outcomes}
    return 1 if 1 in statuses else max(statuses, default=0)
