"""What the commands that run loops share: signals become cancellation, and failures a message and an exit status."""

import gc
import io
import os
import signal
import sys
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from itertools import pairwise

import anyio

import gtd
from gtd_drivers import events
from gtd_drivers.cli.options import event_types
from gtd_drivers.cli.views.lines import harmless
from gtd_drivers.cli.views.run import json_view
from gtd_drivers.record.option_names import as_options
from gtd_drivers.system.tasks import task_group

_SIGNALLED = 128


def until_signalled(work: Callable[[], Awaitable[int]], on_signal: Callable[[], object] = lambda: None) -> int:
    """Return the work's exit status; a signal cancels it and makes that 128 + n, once it has tidied up."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As under nohup.
        numbers.append(signal.SIGHUP)
    received: list[int] = []

    async def supervise() -> int:
        # The receiver outlasts the work, so that a second Ctrl-C cannot cut the tidying short.
        with anyio.open_signal_receiver(*numbers) as signals:

            async def watch() -> None:
                received.append(await anext(signals))
                on_signal()
                tasks.cancel_scope.cancel()

            status = 1
            async with task_group() as tasks:
                tasks.start_soon(watch)
                status = await work()
                tasks.cancel_scope.cancel()
            return status

    try:
        status = anyio.run(supervise)
    except Exception:
        # After a hang-up the terminal is gone, and saying goodbye to it fails.
        if not received:
            raise
    return _SIGNALLED + received[0] if received else status


def exit_status(
    name: str, command: Callable[[], int], listeners: Sequence[events.Listener] = (), **more: object
) -> int:
    """Run a command and return its exit status; a mistake is status 1 and a message, or events with `more` fields."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = command()
    except KeyboardInterrupt:
        status = _SIGNALLED + signal.SIGINT
    except (gtd.GtdError, OSError) as error:
        printer = [json_view(_types_asked_for(sys.argv), **more)] if "--headless" in sys.argv else []
        status = _complain(name, str(error), (*listeners, *printer))
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            # Nobody is reading. Python would try again as it exits, and change the status.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    gc.freeze()  # Spares the exit a last collection.
    return status


def _types_asked_for(arguments: Sequence[str]) -> list[str]:
    """Read `--events` from a command line that the parser may have turned down."""
    words = [word for argument in arguments for word in argument.split("=", 1)]
    listed = next((value for name, value in pairwise(words) if name == "--events"), None)
    with suppress(gtd.UsageError):
        return event_types(listed, headless=True) or []
    return list(events.TYPES.values())


def _complain(name: str, message: str, listeners: Sequence[events.Listener]) -> int:
    with suppress(OSError):
        for event in (events.Error(None, message), events.Outcome("error", message)):
            for listener in listeners:
                listener(event)
        print(f"{name}: {harmless(as_options(message))}", file=sys.stderr, flush=True)
    return 1
