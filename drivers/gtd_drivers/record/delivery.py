"""Handing events to a listener, which may be an `async def`, from code that cannot wait for it."""

import inspect
from collections import deque
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager

import anyio

from gtd_drivers import events
from gtd_drivers.system.tasks import task_group

_PARTING_SECONDS = 5


class Delivery:
    """Calls a listener at once. What it returns to be awaited is awaited in order, while `running`."""

    def __init__(self, listener: events.Listener | None) -> None:
        self._listener = listener
        self._unfinished: deque[Awaitable[object]] = deque()
        self._more: anyio.Event | None = None

    def __call__(self, event: events.Event) -> None:
        if self._listener and inspect.isawaitable(result := self._listener(event)):
            self._unfinished.append(result)
            self._wake()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Deliver beside the block, and catch up before leaving it; once cancelled, only for a few seconds."""
        leaving, finished, patience = anyio.Event(), anyio.Event(), anyio.CancelScope(shield=True)

        async def deliver() -> None:
            with patience:
                await self._deliver_until(leaving)
            finished.set()

        async with task_group() as tasks:
            tasks.start_soon(deliver)
            try:
                yield
            finally:
                leaving.set()
                self._wake()
                try:
                    await finished.wait()
                finally:
                    patience.deadline = anyio.current_time() + _PARTING_SECONDS

    async def finish(self) -> None:
        """Catch up with the events that came while nothing was `running`."""
        if self._unfinished:
            async with self.running():
                pass

    async def _deliver_until(self, leaving: anyio.Event) -> None:
        while self._unfinished or not leaving.is_set():
            if self._unfinished:
                await self._unfinished.popleft()
            else:
                self._more = anyio.Event()
                await self._more.wait()

    def _wake(self) -> None:
        if self._more:
            self._more.set()
