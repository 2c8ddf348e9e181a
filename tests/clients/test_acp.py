"""The ACP adapter against `gemini --acp` and `opencode acp`."""

import pytest

from gtd_drivers.agents import Said, ToolStarted
from tests.clients.clients import OVER_ACP, only
from tests.clients.model import Error, tokens
from tests.drivers.agents.processes import alive

pytestmark = pytest.mark.full


@only(*OVER_ACP)
def test_a_loaded_session_goes_on_and_its_history_is_neither_shown_nor_charged_again(client):
    first = client.turn(client.write("b.txt", "b"), client.shell("mkdir sub"), "one", prompt="Remember the heron.")
    assert (first.failure, client.repo.read("b.txt"), client.written) == (None, "b", {"b.txt"})
    assert client.shown(ToolStarted)[1].detail == "mkdir sub"

    second = client.turn("two", resume=True)
    assert (second.failure, client.shown(Said | ToolStarted)) == (None, [Said("two")])
    assert "heron" in client.model.last_heard
    assert first.usage.cost == 3 * second.usage.cost > 0
    assert second.estimated is (client.name == "gemini")
    assert second.usage.tokens == (tokens(1) if second.estimated else None)

    client.forget()
    assert client.turn(resume=True, cold_prompt="Draw an otter.").usage.cost == second.usage.cost
    assert "otter" in client.model.last_heard


@only("opencode-acp")
def test_the_model_is_chosen_in_the_session(client):
    assert client.turn(model="anthropic/claude-opus-4-5").usage.model == "anthropic/claude-opus-4-5"
    assert client.model.requests[-1]["model"] == "claude-opus-4-5"
    assert client.turn(model="anthropic/heron").failure.kind == "model"


@only("gemini-acp")
def test_a_rejected_key_is_told_apart(client):
    assert client.turn(Error(401, {"code": 401, "message": "bad key"})).failure.kind == "auth"


@only("opencode-acp")
def test_opencode_runs_commands_without_asking(client):
    assert client.turn(client.shell("git commit --allow-empty -m mine")).failure is None
    assert client.repo.subjects()[0] == "mine"


@only("gemini-acp")
def test_cancelling_under_trio_ends_the_running_tool(client):
    name = client.cancel_during_a_tool(backend="trio")
    assert not alive(name)
