"""Doing what `gtd-loop` was asked: acting at a gate, running the loop, and showing it."""

import gc
import os
import threading
from collections.abc import Collection, Sequence
from contextlib import nullcontext
from typing import NamedTuple

import gtd
from gtd_drivers import events
from gtd_drivers.cli.loop_actions import Actions
from gtd_drivers.cli.option_groups import Serving
from gtd_drivers.cli.running import until_signalled
from gtd_drivers.cli.views.run import json_view, view
from gtd_drivers.events import Outcome
from gtd_drivers.loop.loop import run
from gtd_drivers.loop.request import LoopOptions
from gtd_drivers.loop.sketch import Start
from gtd_drivers.system.tasks import task_group


class CommandLine(NamedTuple):
    """A command line, checked."""

    start: Start
    actions: Actions
    options: LoopOptions
    once: bool
    json_types: Collection[str] | None
    """The types of event to print as JSON, or None if the run is shown to a person."""
    serving: Serving


def drive(command: CommandLine, listeners: Sequence[events.Listener]) -> int:
    """Carry a command line out in the current directory, and return the exit status."""
    types, stopping = command.json_types, threading.Event()

    async def work() -> int:
        if await command.actions.carry_out(lambda message: show(events.Notice(message))):
            show(Outcome("paused", "Passed on to the run that is at work here."))
            return 0
        session = _Session(command, [*listeners, show])
        try:
            return (await session.run()).exit_code(headless=types is not None)
        except (gtd.GtdError, OSError):
            if not session.has_ended:
                raise
            return 1  # The run's last events have said why.

    with view(os.environ, stopping) if types is None else nullcontext(json_view(types)) as show:
        return until_signalled(work, stopping.set)


class _Session:
    """The runs of one command: one, or under `--web` as many as the person asks for."""

    def __init__(self, command: CommandLine, listeners: list[events.Listener]) -> None:
        self.has_ended = False
        self._command = command
        self._listeners = listeners
        terminal = command.json_types is None and not command.serving.web
        self._options = command.options | {"on_event": self._tell, "terminal": terminal}

    async def run(self) -> Outcome:
        headless = self._command.json_types is not None
        if (serving := self._command.serving).web:
            from gtd_drivers.cli import web

            page = web.PageOptions(serving.port, serving.open_browser, headless)
            return await web.loop_page(self._begin, self._resume, page)
        if self._options.get("wait") and not headless:
            return await self._begin_with_keyboard()
        return await self._begin()

    async def _begin(self) -> Outcome:
        start, once = self._command.start, self._command.once
        return await run(**start._asdict(), once=once, **self._options)

    async def _resume(self, accept: bool) -> Outcome:
        return await run(**self._options | {"consent": "given" if accept else "none"})

    async def _begin_with_keyboard(self) -> Outcome:
        from gtd_drivers.cli.loop_keyboard import Keyboard

        self._listeners.append(keyboard := Keyboard(os.environ))
        async with task_group() as tasks:
            tasks.start_soon(keyboard.attend)
            outcome = await self._begin()
            tasks.cancel_scope.cancel()
        return outcome

    def _tell(self, event: events.Event) -> None:
        if not gc.isenabled():
            gc.freeze()
            gc.enable()
        self.has_ended = isinstance(event, Outcome)
        for listener in self._listeners:
            listener(event)
