"""One limit of cost for all jobs, of which every agent at work holds a share."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import NamedTuple

import anyio

import gtd
from gtd_drivers.agents import Activity, Agent, Result, Spent, Task, name_of
from gtd_drivers.loop.stop import cost_limit_stop
from gtd_drivers.record.option_names import MAX_TOTAL_COST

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
        self._reservations: list[Reservation] = []
        self._dearest = Decimal()
        self._settled = anyio.Event()
        self._queue = anyio.Lock()

    @contextmanager
    def reservation(self) -> Iterator[Reservation]:
        """Keep count of one turn, until `spent` does."""
        self._reservations.append(turn := Reservation())
        try:
            yield turn
        finally:
            self._reservations.remove(turn)
            self._settled.set()

    async def draw(self, turn: Reservation) -> Decimal:
        """Promise a turn a share and return it, or stop the turn if the money is gone."""
        async with self._queue:
            while not (share := await self._offer()):
                await self._settled.wait()
            turn.share = share
        return share

    def settle(self, turn: Reservation, used: Decimal) -> None:
        """Take back what is left of a turn's share."""
        turn.used, turn.share = used, Decimal()
        self._dearest = max(self._dearest, used)
        self._settled.set()

    async def _offer(self) -> Decimal | None:
        # The reservations come first, so that a turn which ends meanwhile is counted twice rather than not at all.
        self._settled = anyio.Event()
        used = sum(turn.used for turn in self._reservations)
        shares = [turn.share for turn in self._reservations if turn.share]
        spent = Decimal(str(await self._spent() or 0)) + used
        if spent >= self._limit:
            raise cost_limit_stop("fleet", spent, self._limit, MAX_TOTAL_COST)
        free, wanted = self._limit - spent - sum(shares), max(self._dearest, _SMALLEST_SHARE)
        # Not every agent keeps to a budget, so near the limit they take turns.
        if shares and free < wanted:
            return None
        return min(free, max(wanted, round(free / max(self._slots - len(shares), 1), 4)))


class BudgetedAgent(NamedTuple):
    """An agent whose budget is its share of the fleet's."""

    agent: Agent
    shared: SharedBudget

    @property
    def name(self) -> str:
        return name_of(self.agent)

    async def run(self, task: Task) -> Result:
        used = gtd.Usage()

        def report(activity: Activity) -> None:
            if isinstance(activity, Spent):
                activity = activity._replace(usage=gtd.add_usage(used, activity.usage))
            task.report(activity)

        with self.shared.reservation() as turn:
            while True:
                share = await self.shared.draw(turn)
                budget = share if task.budget is None else min(share, task.budget - turn.used)
                result = await self.agent.run(task._replace(budget=budget, report=report))
                used = gtd.add_usage(used, result.usage)
                task.report(Spent(used, result.estimated))
                self.shared.settle(turn, used.cost or Decimal())
                allowed = task.budget is None or turn.used < task.budget
                if not (result.failure and result.failure.kind == "budget" and result.usage.cost and allowed):
                    return result._replace(usage=used)
                # It has only used up its share, and others may have left some of theirs.
                task = task._replace(session=task.session._replace(resume=True))
