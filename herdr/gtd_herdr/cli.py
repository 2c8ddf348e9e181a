"""The `gtdh` command: `gtd-loop`, reporting to the multiplexer that it runs in."""

import os

import gtd_drivers.cli.loop
from gtd_herdr.reporters import detect


def main() -> int:
    """Run the command line, and return the exit status."""
    return gtd_drivers.cli.loop.main("gtdh", detect(os.environ))
