import os
import subprocess
import sys

import anyio
import pytest

import gtd
from gtd_drivers import agents
from tests.drivers.agents.stage import SESSION, setting


def test_the_default_is_bash_if_it_has_a_command_and_else_the_first_installed(stage):
    stage.install("opencode", "codex")
    with_command = stage.env | {"GTD_LOOP_AGENT_CMD": "true"}
    assert isinstance(agents.choose(None, None, stage.env), agents.Codex)
    assert isinstance(agents.choose(None, None, with_command), agents.Bash)
    assert isinstance(agents.choose("opencode", None, with_command), agents.Opencode)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        (None, "no coding agent is installed"),
        ("gemini", "gemini is not installed"),
        ("mine", "mine is not installed: my-agent was not found"),
        ("bash", "Set GTD_LOOP_AGENT_CMD"),
        ("clod", "unknown agent 'clod'\nChoose one of claude, codex, gemini, opencode, bash, mine,"),
    ],
)
def test_an_agent_that_cannot_run_is_refused_at_once(env, name, message):
    with pytest.raises(gtd.UsageError, match=message):
        agents.choose(name, setting({"mine": {"command": ["my-agent"]}}), env)


def test_claude_gets_no_full_permissions_as_root(stage, monkeypatch):
    stage.install("claude")
    monkeypatch.setattr(os, "getuid", lambda: 0)
    assert agents.choose("claude", None, stage.env, "edit")
    assert agents.choose("claude", None, stage.env | {"IS_SANDBOX": "1"}, "full")
    with pytest.raises(gtd.UsageError, match="as root"):
        agents.choose("claude", None, stage.env, "full")


def test_the_config_adjusts_a_client(stage):
    stage.install("wrap")
    stage.expect()
    config = {"claude": {"command": ["wrap", "claude"], "models": {"smart": "fable"}, "allow": ["make lint"]}}
    stage.run(agents.choose(None, setting(config), stage.env), model="smart")
    call = stage.calls[0]
    assert (call.argv[:2], call.after("--model")) == (["claude", "-p"], "fable")
    assert "Bash(make lint *)" in call.argv


def test_the_config_defines_an_agent(stage):
    stage.install("mine")
    stage.expect(then="echo gone >&2; exit 1")
    stage.expect({"usd": 2})
    keys = {"create": ["new"], "resume": ["{session}"], "model": ["{model}"], "cost": "usd", "wrongSession": ["gone"]}
    agent = agents.choose("x", setting({"x": {"command": ["mine"], "models": {"base": "m"}, **keys}}), stage.env)
    assert stage.run(agent, model="base", resume=True).usage == gtd.Usage(2, None, "m")
    assert [call.argv for call in stage.calls] == [[SESSION, "m"], ["new", "m"]]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (["claude"], ".gtdrc:1: loop.agents must be a mapping"),
        ({"x": "run it"}, ".gtdrc:x: loop.agents.x must be a mapping"),
        ({"x": None}, ".gtdrc:x: loop.agents.x has no command"),
        ({"x": {"command": "a b"}}, ".gtdrc:command: loop.agents.x.command must be a list"),
        ({"x": {"command": ["a", {"session": None}]}}, "Quote a placeholder"),
        ({"x": {"command": ["a"], "wrongSession": [""]}}, "wrongSession holds an empty text"),
        ({"claude": {"modles": {}, "cost": "x"}}, "unknown key loop.agents.claude.modles\n.gtdrc:cost: unknown key"),
        ({"claude": {"models": {"base": None}}}, ".gtdrc:base: loop.agents.claude.models.base must be a name"),
        ({"x": {"acp": ["a"], "cost": "b"}}, "unknown key loop.agents.x.cost"),
        ({"x": {"acp": []}}, "loop.agents.x has no command"),
        ({"codex": {"prices": {"input": "1"}}}, ".gtdrc:prices: loop.agents.codex.prices needs both"),
        ({"codex": {"prices": {"m": {"input": "$1"}}}}, ".gtdrc:input: .*prices.m.input must be a number of dollars"),
        ({"codex": {"prices": {"in": "1"}}}, "unknown key loop.agents.codex.prices.in; the keys are input, output"),
        ({"codex": {"allow": ["make"]}}, "unknown key loop.agents.codex.allow"),
    ],
)
def test_a_mistake_in_the_config_is_named_with_its_place(env, config, message):
    with pytest.raises(gtd.ConfigError, match=message):
        agents.choose(None, setting(config), env | {"GTD_LOOP_AGENT_CMD": "true"})


def test_only_the_adapter_in_use_is_imported(stage):
    stage.install("claude")
    program = (
        "import os, sys; from gtd_drivers import agents as a;"
        " a.notices(a.choose(None, None, os.environ), os.environ); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", program], env=stage.env, text=True).split()
    adapters = ("bash", "claude", "codex", "gemini", "generic", "opencode")
    assert [name for name in adapters if f"gtd_drivers.agents.clients.{name}" in modules] == ["claude"]
    assert not {"acp", "genai_prices", "pydantic"} & set(modules)


@pytest.mark.parametrize(
    ("model", "runs"), [("smart", "gemini"), ("judge", "opencode"), ("base", "codex"), ("x", "codex"), (None, "codex")]
)
def test_each_tier_has_its_agent_and_all_else_goes_to_that_for_base(stage, model, runs):
    stage.install("claude", "codex", "gemini", "opencode")
    stage.expect(then='echo "${0##*/}" >ran')
    agent = agents.choose({"smart": "gemini", "base": "codex", "judge": agents.Opencode()}, None, stage.env)
    anyio.run(agent.run, stage.task(model=model))
    assert (stage.worktree / "ran").read_text() == f"{runs}\n"


def test_a_map_without_base_leaves_it_to_the_default_and_every_agent_is_checked(stage):
    stage.install("claude", "codex")
    assert agents.name_of(agents.choose({"smart": "codex"}, None, stage.env)) == "smart=codex, base=claude"
    with pytest.raises(gtd.UsageError, match="gemini is not installed"):
        agents.choose({"smart": "gemini", "base": "codex"}, None, stage.env)


def test_a_run_is_told_once_of_each_key_in_the_environment_and_each_agent_without_a_price(stage):
    stage.install("claude", "gemini", "mine")
    config = setting({"mine": {"command": ["mine"]}, "gemini": {"models": {"smart": "heron-1"}}})
    agent = agents.choose({"smart": "claude", "base": "claude", "a": "gemini", "b": "mine"}, config, stage.env)
    key, model, program = agents.notices(agent, stage.env | {"ANTHROPIC_API_KEY": "otter", "GEMINI_API_KEY": ""})
    assert key.startswith("ANTHROPIC_API_KEY is set, so claude may bill")
    assert "otter" not in key
    assert "heron-1, so only the turn limit holds gemini" in model
    assert "mine has no `cost`" in program
