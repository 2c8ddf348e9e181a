"""How a command shows a run: as JSON events, as plain lines, or live at a terminal."""

import sys
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

from gtd_drivers import events
from gtd_drivers.cli.views.lines import Narrator, for_command, one_line, print_line


@contextmanager
def view(env: Mapping[str, str], stopping: threading.Event) -> Iterator[events.Listener]:
    """Yield the listener that shows a run to a person; `stopping` is set when it begins to shut down."""
    if is_live(env):
        from gtd_drivers.cli.views.live import live_view

        with live_view(stopping) as listener:
            yield _alerting(listener, env)
    else:
        yield _alerting(_plain_view(), env)


def alert(text: str, env: Mapping[str, str]) -> None:
    """Ring a terminal's bell, and ask it for a desktop notice with this text (OSC 9)."""
    if terminal := next((stream for stream in (sys.stdout, sys.stderr) if stream.isatty()), None):
        notice = "" if env.get("TERM") == "dumb" else f"\x1b]9;gtd: {one_line(text)}\a"
        print(f"{notice}\a", end="", file=terminal, flush=True)


def json_view(types: Collection[str], **more: object) -> events.Listener:
    """Return a listener that prints the events of these types, one to a line, with any more fields."""

    def show(event: events.Event) -> None:
        if events.TYPES[type(event)] in types:
            print(events.to_json(for_command(event), **more), flush=True)

    return show


def _alerting(listener: events.Listener, env: Mapping[str, str]) -> events.Listener:
    def show(event: events.Event) -> None:
        listener(event)
        if isinstance(event, events.Waiting):
            alert(event.gate.label or "Your turn", env)
        elif isinstance(event, events.Outcome) and event.state and event.reason not in ("idle", "paused"):
            alert((event.gate and event.gate.label) or event.message.partition("\n")[0], env)

    return show


def _plain_view() -> events.Listener:
    narrator = Narrator(announce_beats=True)

    def show(event: events.Event) -> None:
        for line in narrator.lines(event):
            print_line(line)

    return show


def is_live(env: Mapping[str, str]) -> bool:
    """Whether stdout is a terminal that may be redrawn."""
    return sys.stdout.isatty() and not env.get("NO_COLOR") and env.get("TERM") != "dumb"
