"""How a command shows a run: as JSON events, as plain lines, or live at a terminal."""

import sys
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

from gtd_drivers import events
from gtd_drivers.cli.views.lines import Narrator


@contextmanager
def view(env: Mapping[str, str], stopping: threading.Event) -> Iterator[events.Listener]:
    """Yield the listener that shows a run to a person; `stopping` is set when it begins to shut down."""
    if sys.stdout.isatty() and not env.get("NO_COLOR") and env.get("TERM") != "dumb":
        from gtd_drivers.cli.views.live import live_view

        with live_view(stopping) as listener:
            yield listener
    else:
        yield _plain_view()


def json_view(types: Collection[str], **more: object) -> events.Listener:
    """Return a listener that prints the events of these types, one to a line, with any more fields."""

    def show(event: events.Event) -> None:
        if events.TYPES[type(event)] in types:
            print(events.to_json(event, **more), flush=True)

    return show


def _plain_view() -> events.Listener:
    transcript = Narrator(announce_beats=True)

    def show(event: events.Event) -> None:
        for line in transcript.lines(event):
            print(line.text, file=sys.stderr if line.trouble else sys.stdout, flush=True)

    return show
