"""The terminal view: the lines so far, above a status line that keeps moving."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from gtd_drivers import events
from gtd_drivers.cli.views.lines import Narrator, duration, one_line
from gtd_drivers.record.progress import Progress


@contextmanager
def live_view(stopping: threading.Event) -> Iterator[events.Listener]:
    """Yield a listener that has the terminal's last lines while a run is at work."""
    narrator = Narrator(announce_beats=False)
    out, errors, spinner = Console(), Console(stderr=True), Spinner("dots", style="cyan")
    live = Live(
        console=out,
        get_renderable=lambda: _status(narrator.progress, spinner, stopping=stopping.is_set()),
        refresh_per_second=8,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )

    def show(event: events.Event) -> None:
        if isinstance(event, events.Outcome | events.Waiting):
            live.stop()
        elif isinstance(event, events.RunStart | events.BeatStart):
            live.start()
        for line in narrator.lines(event):
            console = errors if line.trouble and not live.is_started else out
            # As `Text`, in which brackets are not markup.
            console.print(Text(line.text, line.style), soft_wrap=True)

    try:
        yield show
    finally:
        live.stop()


def _status(progress: Progress, spinner: Spinner, *, stopping: bool) -> Text:
    now = time.monotonic()
    doing = progress.tool
    if stopping:
        doing = "stopping, which can take a few seconds"
    elif progress.waiting_until:
        doing = f"trying again in {duration(max(progress.waiting_until - now, 0))}"
    frame = spinner.render(now)
    assert isinstance(frame, Text)
    status = Text.assemble(frame, " ", (one_line(progress.summary), "bold"), no_wrap=True, overflow="ellipsis")
    status.append(f" · {duration(now - progress.started)}", "dim")
    if doing:
        status.append(f"\n  {one_line(doing)}", "dim")
    return status
