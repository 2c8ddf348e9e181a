"""The table that keeps moving below a run's lines, at a terminal."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from gtd_drivers.cli.views.fleet_board import Board
from gtd_drivers.cli.views.fleet_status import HEADINGS, cells, summary
from gtd_drivers.cli.views.lines import duration, one_line
from gtd_drivers.jobs.status import JobRecord

# In the order of the rows, so that a short terminal shows those that matter.
_STYLES = {
    "running": "cyan",
    "error": "red",
    "blocked": "yellow",
    "paused": "yellow",
    "stopped": "dim",
    "done": "green",
}
_OTHER_LINES = 6


@contextmanager
def live_board(env: Mapping[str, str]) -> Iterator[Board]:
    """Yield a board that has the terminal's last lines until the block ends."""
    console, started = Console(), time.monotonic()
    board = Board(lambda line: console.print(Text(line.text, line.style), soft_wrap=True), env)
    live = Live(
        console=console,
        get_renderable=lambda: _table(board, console.height - _OTHER_LINES, time.monotonic() - started),
        refresh_per_second=4,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    with live:
        yield board


def _table(board: Board, height: int, seconds: float) -> Group:
    records = list(board.records.values())
    shown = sorted(records, key=lambda record: list(_STYLES).index(record.status))[: max(height, 1)]
    table = Table(box=None, pad_edge=False, header_style="bold", expand=True)
    for heading in HEADINGS:
        table.add_column(heading, no_wrap=True)
    table.add_column("DOING", no_wrap=True, ratio=1)
    for record in sorted(shown, key=lambda record: record.name):
        name, status, *rest = cells(record)
        table.add_row(Text(name), Text(status, _STYLES[record.status]), *map(Text, rest), _doing(board, record))
    more = f" {len(records) - len(shown)} not shown." if len(shown) < len(records) else ""
    return Group(Text(), table, Text(f"{duration(seconds)} · {summary(records)}{more}", "dim")) if records else Group()


def _doing(board: Board, record: JobRecord) -> Text:
    narrator = board.narrators.get(record.name)
    if record.status != "running" or not narrator:
        return Text()
    progress = narrator.progress
    doing = " · ".join(filter(None, (progress.label, progress.tool)))
    if progress.waiting_until:
        doing = f"Trying again in {duration(max(progress.waiting_until - time.monotonic(), 0))}"
    return Text(one_line(doing), "dim")
