"""From a name and the `loop.agents` config to an agent that can run."""

from collections.abc import Mapping
from importlib import import_module
from typing import NamedTuple

import gtd
from gtd_drivers.agents.clients.base import CliAgent
from gtd_drivers.agents.protocol import Agent, Permissions
from gtd_drivers.agents.tiers import Tiered

CLIENTS = ("claude", "codex", "gemini", "opencode")
_COMMAND_VARIABLE = "GTD_LOOP_AGENT_CMD"
# Codex has a sandbox in place of a list of commands.
_KEYS = dict.fromkeys(CLIENTS, ("command", "models", "allow")) | {"codex": ("command", "models"), "bash": ("models",)}
_GENERIC_KEYS = ("command", "create", "resume", "model", "models", "cost", "wrongSession")


class _Entry(NamedTuple):
    """What the config says under one agent's name."""

    command: tuple[str, ...] = ()
    create: tuple[str, ...] = ()
    resume: tuple[str, ...] = ()
    model: tuple[str, ...] = ()
    models: Mapping[str, str] | None = None
    cost: str | None = None
    wrong_session: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()


def choose(
    wanted: Agent | str | Mapping[str, Agent | str] | None,
    settings: gtd.Setting | None,
    env: Mapping[str, str],
    permissions: Permissions = "edit",
) -> Agent:
    """Return the one agent for a run, from a name or from a map of tiers to names or agents."""
    entries = {agent: _entry(agent, setting) for agent, setting in _mapping(settings, "loop.agents").items()}

    def resolve(agent: Agent | str | None) -> Agent:
        return _named(agent, entries, env, permissions) if agent is None or isinstance(agent, str) else agent

    if not isinstance(wanted, Mapping):
        return resolve(wanted)
    return Tiered({tier: resolve(agent) for tier, agent in {**wanted, "base": wanted.get("base")}.items()})


def _named(name: str | None, entries: Mapping[str, _Entry], env: Mapping[str, str], permissions: Permissions) -> Agent:
    """Return the named agent, else bash if it has a command, else the first client installed."""
    command = env.get(_COMMAND_VARIABLE, "")
    if name == "bash" or (not name and command.strip()):
        return _bash(command, entries.get("bash", _Entry()))
    if name and name not in (*CLIENTS, *entries):
        known = ", ".join(dict.fromkeys([*CLIENTS, "bash", *entries]))
        raise gtd.UsageError(f"unknown agent {name!r}", f"Choose one of {known}, or define it under loop.agents.")
    candidates = (_cli(each, entries.get(each, _Entry())) for each in ([name] if name else CLIENTS))
    agent = next((candidate for candidate in candidates if name or candidate.installed(env)), None)
    if agent is None:
        raise gtd.UsageError(
            f"no coding agent is installed: none of {', '.join(CLIENTS)} is on PATH",
            f"Install one, set {_COMMAND_VARIABLE} to a shell command, or define your own under loop.agents.",
        )
    agent.check(permissions, env)
    return agent


def _bash(command: str, entry: _Entry) -> Agent:
    from gtd_drivers.agents.clients.bash import Bash

    if not command.strip():
        raise gtd.UsageError("the bash agent has no command", f"Set {_COMMAND_VARIABLE} to the command to run.")
    return Bash(command, models=entry.models)


def _cli(name: str, entry: _Entry) -> CliAgent:
    if name in CLIENTS:
        client: type[CliAgent] = getattr(import_module(f"gtd_drivers.agents.clients.{name}"), name.title())
        return client(command=entry.command, models=entry.models, allow=entry.allow)
    from gtd_drivers.agents.clients.generic import Generic, Recipe

    recipe = Recipe(entry.command, entry.create, entry.resume, entry.model, entry.cost, entry.wrong_session)
    return Generic(name, recipe, entry.models)


def _entry(name: str, setting: gtd.Setting) -> _Entry:
    where = f"loop.agents.{name}"
    fields = {key: value for key, value in _mapping(setting, where).items() if value.value is not None}
    keys = _KEYS.get(name, _GENERIC_KEYS)
    if unknown := [f"{value.origin}: unknown key {where}.{key}" for key, value in fields.items() if key not in keys]:
        raise gtd.ConfigError("\n".join(unknown), f"The keys of this agent are: {', '.join(keys)}.")

    def words(key: str) -> tuple[str, ...]:
        return _words(fields[key], f"{where}.{key}") if key in fields else ()

    models = _mapping(fields.get("models"), f"{where}.models")
    entry = _Entry(
        words("command"),
        words("create"),
        words("resume"),
        words("model"),
        {tier: _text(model, f"{where}.models.{tier}") for tier, model in models.items()},
        _text(fields["cost"], f"{where}.cost") if "cost" in fields else None,
        words("wrongSession"),
        words("allow"),
    )
    if name not in _KEYS and not entry.command:
        raise gtd.ConfigError(f"{setting.origin}: {where} has no command", "Give it one, as in `command: [my-agent]`.")
    for key in ("wrongSession", "allow"):
        if not all(map(str.strip, words(key))):
            raise gtd.ConfigError(f"{fields[key].origin}: {where}.{key} holds an empty text, which matches anything")
    return entry


def _mapping(setting: gtd.Setting | None, where: str) -> Mapping[str, gtd.Setting]:
    if setting is None or setting.value is None:
        return {}
    if not isinstance(setting.value, Mapping):
        raise gtd.ConfigError(f"{setting.origin}: {where} must be a mapping")
    return setting.value


def _words(setting: gtd.Setting, where: str) -> tuple[str, ...]:
    if not isinstance(setting.value, tuple):
        raise gtd.ConfigError(f"{setting.origin}: {where} must be a list", "No shell splits it: write `[one, two]`.")
    if odd := next((item for item in setting.value if not isinstance(item.value, str)), None):
        raise gtd.ConfigError(
            f"{odd.origin}: every item of {where} must be text", 'Quote a placeholder, as in "{session}".'
        )
    return tuple(str(item.value) for item in setting.value)


def _text(setting: gtd.Setting, where: str) -> str:
    if not (isinstance(setting.value, str) and setting.value.strip()):
        raise gtd.ConfigError(f"{setting.origin}: {where} must be a name")
    return setting.value.strip()
