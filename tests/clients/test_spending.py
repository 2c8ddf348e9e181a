"""Every call of a model is charged, and the budget holds every client."""

import json
from decimal import Decimal

import anyio
import pytest

import gtd
from gtd_drivers import agents
from tests.clients.clients import only
from tests.clients.model import CACHED, INPUT, OUTPUT, Tool, tokens
from tests.drivers.agents.processes import until

pytestmark = pytest.mark.full

DELEGATION = {
    "claude": [Tool("Agent", {"description": "Help", "prompt": "Write it.", "subagent_type": "general-purpose"})],
    "codex": [
        Tool("spawn_agent", {"task_name": "help", "message": "Write it.", "fork_turns": "none"}, "collaboration"),
        Tool("wait_agent", {"timeout_ms": 200_000}, "collaboration"),
    ],
    "opencode": [Tool("task", {"description": "Help", "prompt": "Write it.", "subagent_type": "general"})],
}


def test_the_budget_stops_a_turn_and_what_it_spent_counts(client):
    steps = [client.shell(f"bash wait.sh {number}") for number in range(30)]
    client.repo.write({"wait.sh": "sleep 0.2"})
    result = client.turn(*steps, test_command="bash wait.sh", budget=Decimal("0.004"))
    assert result.failure.kind == "budget"
    assert result.usage.cost >= Decimal("0.004")
    assert client.model.steps
    if client.name == "claude":
        assert result.usage.tokens == tokens(len(client.model.requests))


@only(*DELEGATION)
def test_a_subagent_is_charged_once_and_what_it_writes_is_known(client):
    parent, child = [*DELEGATION[client.name], "done"], [client.write("b.txt", "b"), "written"]

    def by_conversation(request):
        return (parent if "heron" in json.dumps(request) else child).pop(0)

    result = client.turn(*[by_conversation] * len(parent + child), prompt="Remember the heron.")
    calls = len(client.model.requests)
    assert (result.failure, parent, child, result.usage.tokens) == (None, [], [], tokens(calls))
    assert client.written == {"b.txt"}
    assert result.usage.cost == calls * client.turn(resume=True).usage.cost


@only("codex")
def test_the_users_model_wins_and_is_priced_with_its_cached_tokens_apart(client):
    client.edit_config(before='model = "gpt-5.2"')
    result = client.turn(model="smart")
    assert client.model.requests[0]["model"] == "gpt-5.2"
    dollars = (INPUT * Decimal("1.75") + CACHED * Decimal("0.175") + OUTPUT * 14) / 10**6
    assert result.usage == gtd.Usage(dollars, tokens(1), "gpt-5.2")


@only("codex")
def test_the_model_that_codex_picks_is_read_from_its_record(client):
    assert client.turn().usage.model == client.model.requests[0]["model"]


@only("codex")
def test_a_model_that_nothing_prices_is_announced_until_the_config_gives_its_rates(client):
    client.edit_config(before='model = "heron-1"')
    (notice,) = agents.notices(client.agent, client.repo.env)
    assert "No price is known for heron-1, so only the turn limit holds codex" in notice
    assert client.turn().usage.cost is None
    client.config = {"prices": {"input": "1000", "cached": "0", "output": "2000"}}
    assert not agents.notices(client.agent, client.repo.env)
    assert client.turn().usage.cost == Decimal(INPUT + 2 * OUTPUT) / 1000


@only("opencode")
def test_a_subagent_that_is_cancelled_is_charged_what_it_had_spent(client):
    client.repo.write({"hang.sh": "touch up; sleep 300"})
    client.model.will(*DELEGATION["opencode"], client.shell("ls"), client.shell("bash hang.sh"))

    async def interrupt():
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(client.agent.run, client.task(test_command="bash hang.sh"))
            await until((client.repo.path / "up").exists)
            tasks.cancel_scope.cancel()

    anyio.run(interrupt)
    assert client.shown(agents.Spent)[-1].usage.tokens >= tokens(1)
