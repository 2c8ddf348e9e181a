"""The commands `gtd-loop` and `gtd-fleet`: their options and their terminal views."""

import gc


def gtd_loop() -> int:
    """Run `gtd-loop`, and return its exit status."""
    # Until the run has begun. Importing makes many objects and no garbage, and collecting takes a tenth of a start.
    gc.disable()
    from gtd_drivers.cli.loop import main

    return main()
