"""From a name and the `loop.agents` config to an agent that can run."""

from collections.abc import Mapping
from importlib import import_module

import gtd
from gtd_drivers.agents.clients.base import CliAgent
from gtd_drivers.agents.config import CLIENTS, AgentConfig, read_agents
from gtd_drivers.agents.protocol import Agent, Permissions
from gtd_drivers.agents.tiers import Tiered

_COMMAND_VARIABLE = "GTD_LOOP_AGENT_CMD"


def choose(
    wanted: Agent | str | Mapping[str, Agent | str] | None,
    settings: gtd.Setting | None,
    env: Mapping[str, str],
    permissions: Permissions = "edit",
) -> Agent:
    """Return the one agent for a run, from a name or from a map of tiers to names or agents."""
    entries = read_agents(settings)

    def resolve(agent: Agent | str | None) -> Agent:
        return _named(agent, entries, env, permissions) if agent is None or isinstance(agent, str) else agent

    if not isinstance(wanted, Mapping):
        return resolve(wanted)
    return Tiered({tier: resolve(agent) for tier, agent in {**wanted, "base": wanted.get("base")}.items()})


def _named(
    name: str | None, entries: Mapping[str, AgentConfig], env: Mapping[str, str], permissions: Permissions
) -> Agent:
    """Return the named agent, else bash if it has a command, else the first client installed."""
    command = env.get(_COMMAND_VARIABLE, "")
    if name == "bash" or (not name and command.strip()):
        return _bash(command, entries.get("bash", AgentConfig()))
    if name and name not in (*CLIENTS, *entries):
        known = ", ".join(dict.fromkeys([*CLIENTS, "bash", *entries]))
        raise gtd.UsageError(f"unknown agent {name!r}", f"Choose one of {known}, or define it under loop.agents.")
    candidates = (_cli(each, entries.get(each, AgentConfig())) for each in ([name] if name else CLIENTS))
    agent = next((candidate for candidate in candidates if name or candidate.installed(env)), None)
    if agent is None:
        raise gtd.UsageError(
            f"no coding agent is installed: none of {', '.join(CLIENTS)} is on PATH",
            f"Install one, set {_COMMAND_VARIABLE} to a shell command, or define your own under loop.agents.",
        )
    agent.check(permissions, env)
    return agent


def _bash(command: str, entry: AgentConfig) -> Agent:
    from gtd_drivers.agents.clients.bash import Bash

    if not command.strip():
        raise gtd.UsageError("the bash agent has no command", f"Set {_COMMAND_VARIABLE} to the command to run.")
    return Bash(command, models=entry.models)


def _cli(name: str, entry: AgentConfig) -> CliAgent:
    if entry.acp:
        from gtd_drivers.agents.clients.acp import Acp

        return Acp(name, entry.acp, models=entry.models, allow=entry.allow, prices=entry.prices)
    if name in CLIENTS:
        client: type[CliAgent] = getattr(import_module(f"gtd_drivers.agents.clients.{name}"), name.title())
        return client(command=entry.command, models=entry.models, allow=entry.allow, prices=entry.prices)
    from gtd_drivers.agents.clients.generic import Generic, Recipe

    recipe = Recipe(entry.command, entry.create, entry.resume, entry.model, entry.cost, entry.wrong_session)
    return Generic(name, recipe, entry.models)
