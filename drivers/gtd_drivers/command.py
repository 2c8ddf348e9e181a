"""What the commands that run loops share: signals become cancellation, and failures a message and an exit status."""

import gc
import io
import os
import signal
import sys
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

import anyio
import typer

import gtd
from gtd_drivers import events
from gtd_drivers.views import json_view
from gtd_drivers.views.lines import harmless

_SIGNALLED = 128


def until_signalled(work: Callable[[], Awaitable[int]]) -> int:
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
                tasks.cancel_scope.cancel()

            status = 1
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(watch)
                status = await work()
                tasks.cancel_scope.cancel()
            return status

    try:
        status = anyio.run(supervise)
    except ExceptionGroup as group:
        # After a hang-up the terminal is gone, and saying goodbye to it fails.
        if not received:
            raise group.exceptions[0] from None
    return _SIGNALLED + received[0] if received else status


def run_app(app: typer.Typer, name: str, listeners: Sequence[events.Listener] = ()) -> int:
    """Run a command and return its exit status; a mistake is reported in one message, with status 1."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = app(prog_name=name, standalone_mode=False)
    except typer.TyperException as error:
        status = _complain(name, f"{error.format_message()}\nSee `{name} --help`.", listeners)
    except (gtd.GtdError, OSError) as error:
        status = _complain(name, str(error), listeners)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            # Nobody is reading. Python would try again as it exits, and change the status.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    gc.freeze()  # Spares the exit a last collection.
    return status or 0


def _complain(name: str, message: str, listeners: Sequence[events.Listener]) -> int:
    if "--headless" in sys.argv:
        listeners = (*listeners, json_view(events.TYPES.values()))
    with suppress(OSError):
        for event in (events.Error(None, message), events.RunEnd("error", message)):
            for listener in listeners:
                listener(event)
        print(f"{name}: {harmless(message)}", file=sys.stderr, flush=True)
    return 1
