"""One limit of cost for all jobs, of which every agent at work holds a share."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import NamedTuple

import anyio

import gtd
from gtd_drivers.agents import Activity, Agent, Result, Spent, Task
from gtd_drivers.agents.usage import add
from gtd_drivers.loop.stop import Stop

_SMALLEST_SHARE = Decimal("0.01")


class Reservation:
    """What a turn in flight has used, and what more it has been promised."""

    used = Decimal()
    share = Decimal()


class SharedBudget:
    """Hands out what is left of `limit` among `slots` agents; `spent` leaves out the turns in flight."""

    def __init__(self, limit: Decimal, slots: int, spent: Callable[[], Awaitable[float | None]]) -> None:
        self._limit = limit
        self._slots = slots
        self._spent = spent
        self._tabs: list[Reservation] = []
        self._dearest = Decimal()
        self._settled = anyio.Event()
        self._queue = anyio.Lock()

    @contextmanager
    def tab(self) -> Iterator[Reservation]:
        """Keep count of one turn, until `spent` does."""
        self._tabs.append(tab := Reservation())
        try:
            yield tab
        finally:
            self._tabs.remove(tab)
            self._settled.set()

    async def draw(self, tab: Reservation) -> Decimal:
        """Promise a turn a share and return it, or stop the turn if the money is gone."""
        async with self._queue:
            while not (share := await self._offer()):
                await self._settled.wait()
            tab.share = share
        return share

    def settle(self, tab: Reservation, used: Decimal) -> None:
        """Take back what is left of a turn's share."""
        tab.used, tab.share = used, Decimal()
        self._dearest = max(self._dearest, used)
        self._settled.set()

    async def _offer(self) -> Decimal | None:
        # The tabs come first, so that a turn which ends meanwhile is counted twice rather than not at all.
        self._settled = anyio.Event()
        used, shares = sum(tab.used for tab in self._tabs), [tab.share for tab in self._tabs if tab.share]
        spent = Decimal(str(await self._spent() or 0)) + used
        if spent >= self._limit:
            lead = f"The fleet has reached its limit of cost: ${spent:.2f} spent, ${self._limit:.2f} allowed."
            raise Stop("limit", lead, "To go on, run with a higher --max-total-cost.")
        free, wanted = self._limit - spent - sum(shares), max(self._dearest, _SMALLEST_SHARE)
        # Not every agent keeps to a budget, so near the limit they take turns.
        if shares and free < wanted:
            return None
        return min(free, max(wanted, round(free / max(self._slots - len(shares), 1), 4)))


class BudgetedAgent(NamedTuple):
    """An agent whose budget is its share of a ceiling."""

    agent: Agent
    ceiling: SharedBudget

    async def run(self, task: Task) -> Result:
        used = gtd.Usage()

        def report(activity: Activity) -> None:
            task.report(Spent(add(used, activity.usage)) if isinstance(activity, Spent) else activity)

        with self.ceiling.tab() as tab:
            while True:
                share = await self.ceiling.draw(tab)
                budget = share if task.budget is None else min(share, task.budget - tab.used)
                result = await self.agent.run(task._replace(budget=budget, report=report))
                used = add(used, result.usage)
                task.report(Spent(used))
                self.ceiling.settle(tab, used.cost or Decimal())
                allowed = task.budget is None or tab.used < task.budget
                if not (result.failure and result.failure.kind == "budget" and result.usage.cost and allowed):
                    return result._replace(usage=used)
                # It has only used up its share, and others may have left some of theirs.
                task = task._replace(session=task.session._replace(resume=True))
