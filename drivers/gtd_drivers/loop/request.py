"""What a caller asks of a run."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, TypedDict

import gtd
from gtd_drivers import agents, events
from gtd_drivers.agents import Permissions
from gtd_drivers.loop.gates.answers import Answers
from gtd_drivers.loop.gates.consent import Consent
from gtd_drivers.loop.gates.gate import GateHandler
from gtd_drivers.loop.settings import Limits, Settings, resolve

AgentChoice = agents.Agent | str | Mapping[str, agents.Agent | str] | None
"""An agent or its name, one of those for each tier, or None for the one that the settings give."""


class AgentOptions(NamedTuple):
    """Which agent works, within which limits and with which answers: what `Loop` and `Fleet` have in common."""

    agent: AgentChoice = None
    model: str | None = None
    permissions: Permissions | None = None
    limits: Limits = Limits()
    answers: Answers = Answers()

    def settings(self, config: gtd.Config, env: Mapping[str, str]) -> Settings:
        """Return the settings that hold with these options."""
        name = self.agent if isinstance(self.agent, str) else None
        return resolve(config, env, agent=name, model=self.model, permissions=self.permissions, limits=self.limits)

    def choose_agent(self, settings: Settings, config: gtd.Config, env: Mapping[str, str]) -> agents.Agent:
        """Return the agent that was given, or else the one that the settings name."""
        wanted = settings.agent if isinstance(self.agent, str | None) else self.agent
        return agents.choose(wanted, config.loop.get("agents"), env, settings.permissions)


class RunRequest(NamedTuple):
    """A run as the caller asked for it."""

    path: Path
    env: Mapping[str, str]
    options: AgentOptions
    consent: Consent
    on_gate: GateHandler | None
    wait: bool
    terminal: bool
    job: str | None
    variables: Mapping[str, str] = {}
    """The vars of a process that the run is about to start."""


class LoopOptions(TypedDict, total=False):
    """The options of `Loop`."""

    agent: AgentChoice
    model: str | None
    permissions: Permissions | None
    limits: Limits | None
    consent: Consent
    answers: Answers | None
    on_event: events.Listener | None
    on_gate: GateHandler | None
    wait: bool
    terminal: bool
    job: str | None
    env: Mapping[str, str] | None
