"""The `gtd-fleet` command's front door."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import gtd
from gtd_drivers.cli.views import fleet_status
from gtd_drivers.jobs.checkout import SERVER_KEY, Checkout
from gtd_drivers.jobs.refs import read_jobs
from gtd_drivers.jobs.status import StatusReader

_NAME = "gtd-fleet"


def main() -> int:
    """Run the command line and return the exit status."""
    # Status is polled, and importing the parser and the loop would take several times as long as the answer.
    if sys.argv[1:] in (["status"], ["status", "--json"]):
        # The long way meets a failure again, and reports it.
        with suppress(gtd.GtdError, OSError, UnicodeError):
            if SERVER_KEY not in (checkout := Checkout.find(Path(), os.environ)).settings:
                records = StatusReader(checkout).records(read_jobs(checkout.git).values())
                show = fleet_status.as_json if "--json" in sys.argv else fleet_status.as_text
                print(show(records), flush=True)
                return 0
    from gtd_drivers.cli.fleet_options import app
    from gtd_drivers.cli.options import run_app
    from gtd_drivers.cli.running import exit_status

    return exit_status(_NAME, lambda: run_app(app, _NAME), job=None)
