"""The commands that make and drive jobs: `run`, `add` and `worker`."""

import os
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path
from typing import Annotated, Any

import anyio
import typer

import gtd
from gtd_drivers.cli import options
from gtd_drivers.cli.fleet_arguments import MaxTotalCost, argument
from gtd_drivers.cli.fleet_jobs import complete, tell
from gtd_drivers.cli.option_groups import Beginning, Driving, Serving
from gtd_drivers.cli.views import fleet_status
from gtd_drivers.cli.views.fleet import fleet_view
from gtd_drivers.events import Outcome
from gtd_drivers.fleet.context import FleetContext, open_checkout
from gtd_drivers.fleet.fleet import DEFAULT_SLOTS, Fleet
from gtd_drivers.fleet.temporal import Temporal, require_extra
from gtd_drivers.jobs.sketches import read_sketches

Slots = Annotated[
    int | None,
    typer.Option(
        "--jobs", "-j", metavar="N", callback=options.within(1), help=f"Jobs at a time. Default: {DEFAULT_SLOTS}."
    ),
]
Takeover = Annotated[
    int,
    typer.Option(
        "--takeover-after", metavar="SECONDS", callback=options.within(2, 86400), help="When a silent worker is lost."
    ),
]


def run(
    files: Annotated[list[Path] | None, argument("SKETCH_FILE")] = None,
    *,
    slots: Slots = None,
    max_total_cost: MaxTotalCost = None,
    beginning: Beginning,
    driving: Driving,
    once: options.OnceOption = False,
    accept: options.AcceptOption = False,
    serving: Serving,
    temporal: Temporal,
    takeover: Takeover = 30,
) -> int:
    """Make a job of each sketch file, and drive all jobs.

    Exits 0 when all are done or at a gate, 1 if any has failed, stalled or reached a limit, and 128 + n after a signal.
    """
    sketches = read_sketches(files or ())
    if any(beginning) and not sketches:
        raise gtd.UsageError("--quick, --plan, --entry and --var say how new jobs start, so they need a sketch file")
    if temporal.remote and not temporal.address:
        raise gtd.UsageError("--remote needs --temporal")
    if temporal.address and (slots or serving.web or driving.options.answers.secrets):
        raise gtd.UsageError("--jobs, --answers and --web are for jobs on this machine", "Workers take the first two.")
    temporal = temporal._replace(takeover_after=takeover)
    fleet_options = {
        "jobs": slots or DEFAULT_SLOTS,
        "max_total_cost": max_total_cost,
        "once": once,
        "temporal": temporal,
    }

    async def work() -> int:
        async with (
            shown_fleet(driving, **fleet_options) as fleet,
            _page(fleet, serving, driving) if serving.web else nullcontext(),
        ):
            outcomes = await fleet.run(sketches, **beginning._asdict(), accept=accept)
            if serving.web:
                await anyio.sleep_forever()
        return exit_status(outcomes.values(), driving)

    return complete(work)


def add(
    name: Annotated[str, argument("NAME")], sketch: Annotated[str, argument("SKETCH")], beginning: Beginning
) -> int:
    """Make a job from a few words."""

    async def work() -> int:
        async with Fleet() as fleet:
            job = await fleet.add(name, sketch, **beginning._asdict())
            tell(name, "Added. " + ("The run under way takes it up." if job.wake() else "`gtd-fleet run` starts it."))
        return 0

    return complete(work)


def worker(*, temporal: Temporal, slots: Slots = None, driving: Driving) -> int:
    """Drive jobs from Temporal in this clone, until interrupted.

    Its own options win over those of the run that handed a job over.
    """
    if not temporal.address:
        raise gtd.UsageError("a worker needs a server", "Name one with --temporal HOST:PORT.")
    require_extra()
    from gtd_drivers.fleet.temporal.worker import serve

    async def work() -> int:
        checkout = open_checkout(Path(), os.environ)
        with fleet_view(checkout.env, driving.json_types) as view:
            context = FleetContext(checkout, driving.options, view.on_event, view.on_status)
            await serve(context, temporal, slots or DEFAULT_SLOTS)
        return 0

    return complete(work)


@asynccontextmanager
async def shown_fleet(driving: Driving, **fleet_options: Any) -> AsyncIterator[Fleet]:
    """Yield a fleet whose run is shown as it goes, and for a person ends with where every job stands."""
    with fleet_view(os.environ, driving.json_types) as view:
        fleet = Fleet(**driving.options._asdict(), **fleet_options, on_event=view.on_event, on_status=view.on_status)
        async with fleet:
            yield fleet
            records = await fleet.status() if driving.json_types is None else None
    if records is not None:
        print(f"\n{fleet_status.as_text(records)}")


def exit_status(outcomes: Iterable[Outcome], driving: Driving) -> int:
    """Return the worst of the statuses that `gtd-loop` would exit with."""
    statuses = {outcome.exit_code(headless=driving.json_types is not None) for outcome in outcomes}
    return 1 if 1 in statuses else max(statuses, default=0)


@asynccontextmanager
async def _page(fleet: Fleet, serving: Serving, driving: Driving) -> AsyncIterator[None]:
    from gtd_drivers.cli import web

    async with web.fleet_page(
        fleet, web.PageOptions(serving.port, serving.open_browser, driving.json_types is not None)
    ):
        yield
