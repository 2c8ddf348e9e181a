"""The arguments that several commands of `gtd-fleet` share."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

import gtd
from gtd_drivers.cli import options
from gtd_drivers.fleet.temporal import Temporal
from gtd_drivers.jobs.checkout import Checkout
from gtd_drivers.jobs.refs import read_jobs


def _job_names() -> list[str]:
    with suppress(gtd.GtdError):
        return list(read_jobs(Checkout.find(Path(), os.environ).git))
    return []


def argument(metavar: str, **more: Any) -> Any:
    """Declare an argument that only the usage line names, as the help would list it with its Python type."""
    return typer.Argument(metavar=metavar, hidden=True, **more)


Name = Annotated[str, argument("NAME", autocompletion=_job_names)]
Names = Annotated[list[str], argument("NAME", autocompletion=_job_names)]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
MaxTotalCost = Annotated[
    float | None,
    typer.Option(
        "--max-total-cost", metavar="DOLLARS", callback=options.within(0), help="Limit for all jobs together."
    ),
]


def temporal_options(
    address: Annotated[str | None, typer.Option("--temporal", metavar="HOST:PORT", help="The Temporal server.")] = None,
    remote: Annotated[
        str | None, typer.Option("--remote", metavar="NAME", help="Holds the jobs on Temporal. Default: origin.")
    ] = None,
) -> Temporal:
    return Temporal(address, remote)
