"""Getting a gate answered without ending the run: from prepared answers, by the caller's function, or by waiting."""

from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple

import anyio

import gtd
from gtd_drivers.events import Answer
from gtd_drivers.loop.gates.answers import Answers
from gtd_drivers.loop.gates.gate import Gate, GateHandler, gate_of
from gtd_drivers.loop.gates.signals import GateSignals


class GateAsker(NamedTuple):
    """Asks for an answer to one worktree's gates."""

    engine: gtd.Engine
    env: Mapping[str, str]
    job: str | None

    async def gate(self) -> Gate | None:
        """Return the gate at which the process rests, if it does."""
        try:
            return await gate_of(self.engine, self.env, self.job)
        except gtd.Refusal:
            return None

    async def answer(self, answers: Answers) -> tuple[Answer, ...]:
        """Answer the open questions, if every one of them was provided for."""
        if not (answers.questions or answers.strategy != "cancel") or not (gate := await self.gate()):
            return ()
        if given := answers.to(gate.questions):
            await gate.answer(dict(given))
        return given

    async def offer(self, gate: Gate, on_gate: GateHandler) -> bool:
        """Return whether the function has left the run something to do."""
        shown = gate.stamp
        await on_gate(gate)
        # It may have edited the files itself, or acted on a gate that it read anew.
        return gate.acted or await self._changed_by_others(gate) or (gate.stamp != shown and await self._can_land())

    async def wait(self, gate: Gate, announce: Callable[[], Awaitable[object]]) -> None:
        """Return once someone has handed the gate in, from whatever process."""
        signals = GateSignals(self.engine.git_dir)
        with signals.listening():
            if not await self._changed_by_others(gate):
                await announce()
                await signals.woken()

    async def _changed_by_others(self, gate: Gate) -> bool:
        now = await self.gate()
        return not now or now.stamp != gate.stamp or GateSignals(self.engine.git_dir).is_accepted(gate.tip)

    async def _can_land(self) -> bool:
        return bool((await anyio.to_thread.run_sync(self.engine.status)).target)
