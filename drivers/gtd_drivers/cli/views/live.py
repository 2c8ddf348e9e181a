"""The terminal view: the transcript, above a status line that keeps moving."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from gtd_drivers import events
from gtd_drivers.cli.views.lines import Narrator, duration, harmless
from gtd_drivers.record.progress import Progress


@contextmanager
def live_view(stopping: threading.Event) -> Iterator[events.Listener]:
    """Yield a listener that has the terminal's last lines until the run ends."""
    transcript = Narrator(announce_beats=False)
    out, errors, spinner = Console(), Console(stderr=True), Spinner("dots", style="cyan")
    live = Live(
        console=out,
        get_renderable=lambda: _status(transcript.progress, spinner, stopping=stopping.is_set()),
        refresh_per_second=8,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )

    def show(event: events.Event) -> None:
        if isinstance(event, events.Outcome):
            live.stop()
        for line in transcript.lines(event):
            console = errors if line.trouble and not live.is_started else out
            # As `Text`, in which brackets are not markup.
            console.print(Text(line.text, line.style), soft_wrap=True)

    with live:
        yield show


def _status(progress: Progress, spinner: Spinner, *, stopping: bool) -> Text:
    now = time.monotonic()
    doing = progress.tool
    if stopping:
        doing = "stopping, which can take a few seconds"
    elif progress.waiting_until:
        doing = f"trying again in {duration(max(progress.waiting_until - now, 0))}"
    frame = spinner.render(now)
    assert isinstance(frame, Text)
    status = Text.assemble(frame, " ", (_one_line(progress.summary), "bold"), no_wrap=True, overflow="ellipsis")
    status.append(f" · {duration(now - progress.started)}", "dim")
    if doing:
        status.append(f"\n  {_one_line(doing)}", "dim")
    return status


def _one_line(text: str) -> str:
    return harmless(" ".join(text[:500].split()))
