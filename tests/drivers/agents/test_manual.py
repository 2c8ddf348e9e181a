"""The examples of docs/agents.md work as they are printed."""

import re
from decimal import Decimal
from pathlib import Path

import anyio

from gtd_drivers import agents
from tests.drivers.agents.stage import SESSION
from tests.support.repo import Repo

PAGE = (Path(__file__).parents[3] / "docs/agents.md").read_text()


def examples(language):
    return re.findall(f"```{language}\n(.*?)```", PAGE, re.DOTALL)


def configured(stage, name, config):
    repo = Repo.create(stage.home / "configured", stage.env)
    repo.write({".gtdrc": config})
    stage.install("claude", "codex", "copilot", "my-agent")
    return agents.choose(name, repo.engine.config().loop["agents"], stage.env)


def test_the_configured_client_gets_its_model_and_commands(stage):
    stage.expect()
    stage.run(configured(stage, None, examples("yaml")[0]), model="smart")
    assert stage.calls[0].after("--model") == "fable"
    assert "Bash(npm run lint *)" in stage.calls[0].argv


def test_the_given_rates_price_the_model(stage):
    stage.expect({"type": "turn.completed", "usage": {"input_tokens": 2_000_000, "cached_input_tokens": 1_000_000}})
    agent = configured(stage, "codex", examples("yaml")[1])
    assert not agents.notices(agent, stage.env)
    assert stage.run(agent, model="base").usage.cost == Decimal("2.2")


def test_the_acp_agent_is_started_with_its_arguments(stage):
    assert configured(stage, "copilot", examples("yaml")[2]).argv == ("copilot", "--acp")


def test_the_described_program_runs(stage):
    stage.expect({"usage": {"dollars": 0.5}})
    assert stage.run(configured(stage, "mine", examples("yaml")[3]), model="base").usage.cost == Decimal("0.5")
    assert stage.calls[0].argv[3:] == ["--new-session", SESSION, "--model", "small"]


def test_the_agent_in_python_runs(stage):
    names = {}
    exec(examples("python")[0], names)
    assert anyio.run(names["Scribe"]().run, stage.task("Note this.")).usage.cost == Decimal("0.01")
    assert (stage.worktree / "NOTE.md").read_text() == "Note this."


def test_the_tiers_and_versions_are_those_in_use():
    for client in (agents.Claude, agents.Gemini):
        assert f"| `{client.tiers['smart']}` | `{client.tiers['base']}` |" in PAGE
    versions = re.findall(r"\w@([\d.]+)", (Path(__file__).parents[3] / "scripts/install-clients").read_text())
    assert [version in PAGE for version in versions] == [True] * 4
