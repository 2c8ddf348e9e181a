"""What the commands that run loops share: signals become cancellation, and failures a message and an exit status."""

import gc
import io
import os
import signal
import sys
import threading
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import nullcontext, suppress
from importlib import import_module
from types import ModuleType
from typing import Any, cast

import anyio

import gtd
from gtd_drivers import events
from gtd_drivers.cli.views import json_view, view
from gtd_drivers.cli.views.lines import harmless

_SIGNALLED = 128
_COMMAND_WORDS = ("abandon", "continue", "help", "init", "land", "log", "next", "resume", "run", "status", "version")


def drive(listeners: Sequence[events.Listener], json_types: Collection[str] | None = None, **options: Any) -> int:
    """Run the loop here with the options of `run`, showing it to a person or else as JSON events of these types."""
    load_loop()
    from gtd_drivers.loop.loop import run

    # Whoever types `gtd-loop status` does not mean to pay an agent to build that.
    if (word := options.get("sketch")) in _COMMAND_WORDS:
        hint = "Run with no argument to go on, and see `gtd --help` for commands. If it is a sketch, say a little more."
        raise gtd.UsageError(f"there is no {word!r} command here: an argument is a sketch, and starts a process", hint)

    def tell(event: events.Event) -> None:
        for listener in (*listeners, show):
            listener(event)

    async def work() -> int:
        try:
            return (await run(on_event=tell, **options)).exit_code(headless=json_types is not None)
        except (gtd.GtdError, OSError):
            return 1  # The run's last events have said why.

    stopping = threading.Event()
    with view(os.environ, stopping) if json_types is None else nullcontext(json_view(json_types)) as show:
        return until_signalled(work, stopping.set)


def load_loop() -> None:
    """Import the loop in half the time, by means that only the owner of a process may use."""
    # Where it can, structlog imports most of rich, for a renderer that the log has no use for.
    hidden = "rich" not in sys.modules
    gc.disable()
    try:
        if hidden:
            sys.modules["rich"] = cast(ModuleType, None)
        import_module("gtd_drivers.loop.loop")
    finally:
        if hidden:
            del sys.modules["rich"]
        gc.freeze()
        gc.enable()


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
        printer = [json_view(events.TYPES.values(), **more)] if "--headless" in sys.argv else []
        status = _complain(name, str(error), (*listeners, *printer))
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            # Nobody is reading. Python would try again as it exits, and change the status.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    gc.freeze()  # Spares the exit a last collection.
    return status


def completion_variable(name: str) -> str:
    """Return the variable by which a shell asks the command to complete a word."""
    return f"_{name}_COMPLETE".replace("-", "_").upper()


def _complain(name: str, message: str, listeners: Sequence[events.Listener]) -> int:
    with suppress(OSError):
        for event in (events.Error(None, message), events.Outcome("error", message)):
            for listener in listeners:
                listener(event)
        print(f"{name}: {harmless(message)}", file=sys.stderr, flush=True)
    return 1
