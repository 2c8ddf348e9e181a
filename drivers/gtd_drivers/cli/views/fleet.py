"""How a run of many jobs is shown: as one stream of events, as plain lines, or as lines above a live table."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from gtd_drivers import events
from gtd_drivers.cli.views.fleet_board import Board
from gtd_drivers.cli.views.lines import print_line
from gtd_drivers.cli.views.run import is_live, json_view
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
    elif is_live(env):
        from gtd_drivers.cli.views.fleet_table import live_board

        with live_board(env) as board:
            yield FleetView(board.on_event, board.on_status)
    else:
        board = Board(print_line, env)
        yield FleetView(board.on_event, board.on_status)
