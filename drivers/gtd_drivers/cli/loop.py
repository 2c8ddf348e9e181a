"""The `gtd-loop` command."""

import os
import sys
from collections.abc import Sequence
from functools import partial

from gtd_drivers.cli.running import completion_variable, drive, exit_status
from gtd_drivers.events import Listener

__all__ = ["main"]


def main(name: str = "gtd-loop", listeners: Sequence[Listener] = ()) -> int:
    """Run the command line under this name, with more listeners to its events, and return the exit status."""
    sketch = next(iter(sys.argv[1:]), None)
    if sys.argv[2:] or (sketch or "").startswith("-") or completion_variable(name) in os.environ:
        from gtd_drivers.cli.loop_options import parse_and_run

        return exit_status(name, partial(parse_and_run, name, listeners), listeners)
    # The usual call has no option, and so is spared the import of the parser.
    return exit_status(name, partial(drive, listeners, sketch=sketch, consent="shown"), listeners)
