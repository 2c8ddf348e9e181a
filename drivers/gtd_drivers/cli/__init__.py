"""The commands `gtd-loop` and `gtd-fleet`: their options and their terminal views."""

import gc

# Importing makes many objects and no garbage, and collecting at Python's usual rate takes a tenth of a start.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


def gtd_loop() -> int:
    """Run `gtd-loop`, and return its exit status."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    from gtd_drivers.cli.loop import main

    return main()
