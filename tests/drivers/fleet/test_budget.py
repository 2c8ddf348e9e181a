from contextlib import suppress
from decimal import Decimal
from pathlib import Path

import anyio
import pytest

import gtd
from gtd_drivers.agents import Failure, Result, Spent, Task
from gtd_drivers.fleet.budget import BudgetedAgent, SharedBudget
from gtd_drivers.loop.stop import Stop


class Spender:
    """An agent whose turns each need `price`; a frugal one stops at its budget, and goes on when it is resumed."""

    def __init__(self, price, *, frugal):
        self.price = self.needs = Decimal(price)
        self.frugal = frugal

    async def run(self, task):
        await anyio.sleep(0.001)
        cost = min(self.needs, task.budget) if self.frugal else self.needs
        self.needs -= cost
        failure = Failure("budget", "out of money") if self.needs else None
        self.needs = self.needs or self.price
        return Result(gtd.Usage(cost), failure)


def spend(limit, agents, turns=100):
    """Return what each finished turn cost, and what all have spent."""
    finished, charged = [], {}

    async def spent():
        return float(sum(finished) + sum(charged.get(agent, 0) for agent in stopped))

    async def job(agent, shared):
        def report(activity):
            assert isinstance(activity, Spent)
            charged[agent] = activity.usage.cost

        task = Task("", gtd.Session("id", False), Path(), Path(), {}, budget=Decimal(100), report=report)
        with suppress(Stop):
            for _ in range(turns):
                result = await BudgetedAgent(agent, shared).run(task)
                assert not result.failure
                finished.append(charged.pop(agent))
        stopped.append(agent)

    async def main():
        shared = SharedBudget(Decimal(limit), 8, spent)
        async with anyio.create_task_group() as tasks:
            for agent in agents:
                tasks.start_soon(job, agent, shared)

    stopped = []
    anyio.run(main)
    return finished, sum(finished) + sum(charged.values())


@pytest.mark.parametrize("limit", [1, 10, 25])
def test_agents_that_keep_to_a_budget_never_pass_the_limit_together(limit):
    assert spend(limit, [Spender(price, frugal=True) for price in range(1, 9)])[1] == limit


def test_agents_that_know_no_budget_pass_it_by_less_than_one_turn():
    assert spend("20.5", [Spender(1, frugal=False) for _ in range(8)])[1] == 21


def test_a_turn_that_needs_more_than_its_share_gets_what_others_have_left():
    assert spend(10, [Spender(7, frugal=True), Spender(1, frugal=True)], turns=1) == ([1, 7], 8)
