"""`--wait` at the keyboard: Enter opens a gate's file in the editor, and the run then goes on."""

import os
import select
import sys
import termios
from collections.abc import Mapping

import anyio

import gtd
from gtd_drivers import events
from gtd_drivers.cli.views.lines import harmless
from gtd_drivers.loop.gates.gate import Gate

_POLL_SECONDS = 0.05
_STDIN = 0


class Keyboard:
    """A listener that knows at which gate the run waits, and hands that in once the person has pressed Enter."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self._editor = env.get("EDITOR") or env.get("VISUAL") or "vi"
        self._gate: Gate | None = None

    def __call__(self, event: events.Event) -> None:
        self._gate = event.gate if isinstance(event, events.Waiting) else None
        if self._gate:
            self._prompt(self._gate)

    async def attend(self) -> None:
        """Serve each press of Enter at a gate, until stdin ends."""
        while True:
            await anyio.sleep(_POLL_SECONDS)
            while (gate := self._gate) and select.select([_STDIN], [], [], 0)[0]:
                if not (key := os.read(_STDIN, 1)):
                    return
                if key == b"\n":
                    await self._serve(gate)
                    break

    def _prompt(self, gate: Gate) -> None:
        if os.isatty(_STDIN):
            # A key that was pressed before the gate was shown is no answer to it.
            termios.tcflush(_STDIN, termios.TCIFLUSH)
        if gate.review:
            print("\nYour editor and `git status` show the work as uncommitted changes; do not commit them.")
        action = f"open {gate.file} in {self._editor}, and go on when you close it" if gate.file else "go on"
        print(harmless(f"\nPress Enter to {action}. Ctrl-C leaves the gate for later."), flush=True)

    async def _serve(self, gate: Gate) -> None:
        if gate.file and (status := await self._edit(gate.worktree / gate.file)):
            print(f"The editor ended with status {status}, so the run stays at the gate.", file=sys.stderr)
            self._prompt(gate)
        elif gate is self._gate:
            self._gate = None
            try:
                await gate.accept()
            except gtd.GtdError:
                # Something was changed, or this gate wants more than that, which the run will say.
                await gate.hand_in()

    async def _edit(self, path: os.PathLike[str]) -> int:
        # Through a shell, as git does, since the variable may hold options.
        command = ["sh", "-c", f'{self._editor} "$1"', "sh", os.fspath(path)]
        editor = await anyio.open_process(command, stdin=None, stdout=None, stderr=None)
        try:
            return await editor.wait()
        finally:
            if editor.returncode is None:
                editor.terminate()
