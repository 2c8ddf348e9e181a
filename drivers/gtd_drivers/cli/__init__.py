"""The commands `gtd-loop` and `gtd-fleet`: their options and their terminal views."""

import gc
import os
from typing import NoReturn


def gtd_loop() -> NoReturn:
    """Run `gtd-loop`, and exit."""
    # Until the run has begun. Importing makes many objects and no garbage, and collecting takes a tenth of a start.
    gc.disable()
    from gtd_drivers.cli.loop import main

    # Everything is flushed and no child is left, and an orderly shutdown of the interpreter takes as long as a landing.
    os._exit(main())
