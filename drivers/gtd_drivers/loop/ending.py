"""What becomes of a `Stop`: the run ends with an outcome, or at a gate it may ask, wait and go on."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio

import gtd
from gtd_drivers import events
from gtd_drivers.events import Outcome, Reason
from gtd_drivers.loop.gates.asking import GateAsker
from gtd_drivers.loop.gates.consent import AtGate, paragraphs
from gtd_drivers.loop.gates.gate import Gate
from gtd_drivers.loop.notify import notify
from gtd_drivers.loop.request import RunRequest
from gtd_drivers.loop.stop import Stop
from gtd_drivers.record.reporter import Reporter


class Ending:
    """Decides whether a stop ends the run, and tells of it."""

    asker: GateAsker
    """Set once the run has an engine."""

    def __init__(self, request: RunRequest, reporter: Reporter) -> None:
        self.outcome: Outcome | None = None
        self.notify_command: str | None = None
        self._request = request
        self._reporter = reporter

    @asynccontextmanager
    async def catching(self) -> AsyncIterator[None]:
        """Deliver the block's events; a stop in it ends the run, unless it is at a gate that gets an answer."""
        async with self._reporter.delivery.running():
            try:
                yield
                return
            except Stop as raised:
                stop = raised
            except gtd.Refusal as refusal:
                stop = Stop("refused", str(refusal))
            # A refusal can leave the process at a gate too, as when only some questions are answered.
            if stop.reason not in ("gate", "refused") or not self._reporter.log:
                self.end(stop.reason, str(stop))
                return
        async with self._reporter.delivery.running():
            await self._ask_or_end(stop)

    async def _ask_or_end(self, stop: Stop) -> None:
        request, gate = self._request, await self.asker.gate()
        if gate and request.on_gate and await self.asker.offer(gate, request.on_gate):
            return
        message = str(stop)
        # The workflow's message tells a person at a terminal which command comes next. The gate's own does not.
        if gate and isinstance(stop, AtGate) and (request.wait or not request.terminal):
            message = paragraphs(gate.message, stop.refusal, "" if request.wait else stop.hint)
        if gate and request.wait:
            outcome = self._reporter.outcome(stop.reason, message)
            await self.asker.wait(gate, lambda: self._announce_wait(outcome, gate))
        else:
            self.end(stop.reason, message, gate)

    async def _announce_wait(self, outcome: Outcome, gate: Gate) -> None:
        self._reporter.emit(events.Waiting(gate.state, outcome.message, outcome.branch, gate.tip, gate))
        await self._notify(outcome)

    async def _notify(self, outcome: Outcome | None) -> None:
        if self.notify_command and outcome and outcome.reason != "paused":
            await notify(self.notify_command, outcome, self.asker.engine, self._request.env)

    async def finish(self) -> None:
        """Deliver the last events, and tell the person how the run has ended."""
        await self._reporter.delivery.finish()
        with anyio.CancelScope(shield=True):
            await self._notify(self.outcome)

    def end(self, reason: Reason, message: str, gate: Gate | None = None) -> None:
        """Give the run its outcome, unless it has one."""
        if not self.outcome:
            self.outcome = self._reporter.outcome(reason, message)._replace(gate=gate)
            self._reporter.close(self.outcome)
