"""How a run of many jobs is shown: as one stream of events, as plain lines, or as lines above a live table."""

import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from gtd_drivers import events
from gtd_drivers.cli.views import json_view
from gtd_drivers.cli.views.fleet_board import Board, print_line
from gtd_drivers.jobs.status import JobRecord


class FleetView(NamedTuple):
    """The listeners to give a fleet."""

    on_event: Callable[[events.Event], object]
    on_status: Callable[[JobRecord], object]


@contextmanager
def fleet_view(env: Mapping[str, str], json_types: Collection[str] | None) -> Iterator[FleetView]:
    """Yield the view that suits stdout; with `json_types`, the stream of those events."""
    if json_types is not None:
        yield FleetView(json_view(json_types), lambda record: None)
    elif sys.stdout.isatty() and not env.get("NO_COLOR") and env.get("TERM") != "dumb":
        from gtd_drivers.cli.views.fleet_table import live_board

        with live_board(env) as board:
            yield FleetView(board.on_event, board.on_status)
    else:
        board = Board(print_line, env)
        yield FleetView(board.on_event, board.on_status)
