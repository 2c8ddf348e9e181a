from decimal import Decimal

import pytest

import gtd
from gtd_drivers import Limits
from gtd_drivers.loop.settings import Settings, resolve

CONFIG = """
loop:
  agent: codex
  permissions: full
  maxCost: 1.10
  maxTurns: 1
  turnTimeout: 1
  scriptTimeout: 1.5
  setup: npm ci
  agents: {}
"""
ENV = {"GTD_LOOP_AGENT": "gemini", "GTD_LOOP_PERMISSIONS": " Edit "} | {
    f"GTD_LOOP_{name}": "2" for name in ("MAX_COST", "MAX_TURNS", "TURN_TIMEOUT", "SCRIPT_TIMEOUT")
}


def configured(repo, text):
    repo.write({".gtdrc": text})
    return repo.engine.config()


def test_the_defaults_are_the_documented_ones(repo):
    assert resolve(repo.engine.config(), {}) == Settings({}, None, "edit", 100, 100, 3600, 1800, None)


def test_options_beat_the_environment_which_beats_the_config(repo):
    config = configured(repo, CONFIG)
    assert resolve(config, {"GTD_LOOP_AGENT": ""})[1:8] == ("codex", "full", Decimal("1.10"), 1, 1, 1.5, "npm ci")
    assert resolve(config, ENV)[1:8] == ("gemini", "edit", 2, 2, 2, 2, "npm ci")
    given = resolve(config, ENV, agent="bash", permissions="full", limits=Limits(0.1, 0, 3, 3))
    assert given[1:8] == ("bash", "full", Decimal("0.1"), 0, 3, 3, "npm ci")


def test_each_setting_knows_what_set_it(repo):
    origins = resolve(configured(repo, CONFIG), {"GTD_LOOP_MAX_COST": "2"}, agent="bash").origins
    assert (origins["agent"], origins["max_cost"]) == ("--agent", "GTD_LOOP_MAX_COST")
    assert origins["permissions"].endswith(".gtdrc:4")


@pytest.mark.parametrize("key", ["maxCost", "max-cost", "max_cost", "MaxCost"])
def test_a_key_may_be_spelled_like_the_option(repo, key):
    assert resolve(configured(repo, f"loop: {{{key}: 5}}"), {}).max_cost == 5


def test_the_inner_config_wins_however_the_two_spell_a_key(repo):
    repo.write({"../.gtdrc": "loop: {max-cost: 50}"})
    assert resolve(configured(repo, "loop: {maxCost: 5}"), {}).max_cost == 5


def test_all_mistakes_in_the_config_are_named_with_their_line(repo):
    config = configured(repo, "loop:\n  maxCots: 1\n  maxTurns: 1.5\n  permissions: [full]\n")
    with pytest.raises(gtd.ConfigError, match=r"(?s):2: unknown key 'maxCots'.*maxCost.*:3: maxTurns.*:4: permissions"):
        resolve(config, ENV)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("MAX_COST", value) for value in ("-1", "nan", "inf", "$5", "1,5")),
        *(("TURN_TIMEOUT", value) for value in ("0", "0.0", "10m")),
        ("MAX_TURNS", "many"),
        ("PERMISSIONS", "editor"),
    ],
)
def test_a_bad_variable_is_named(name, value):
    with pytest.raises(gtd.UsageError, match=f"GTD_LOOP_{name} must be"):
        resolve(gtd.Config(None, {}, ()), {f"GTD_LOOP_{name}": value})


def test_the_agent_may_be_a_map_of_tiers(repo):
    assert resolve(configured(repo, "loop: {agent: {smart: claude, base: codex}}"), {}).agent == {
        "smart": "claude",
        "base": "codex",
    }
    with pytest.raises(gtd.ConfigError, match=r":1: agent must be an agent's name, or a map"):
        resolve(configured(repo, "loop: {agent: {smart: [claude]}}"), {})
