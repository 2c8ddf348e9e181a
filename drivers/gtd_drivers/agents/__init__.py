"""The agents that a loop can hand its prompts to."""

from typing import TYPE_CHECKING

from gtd_drivers.agents.choice import choose
from gtd_drivers.agents.prices import Rates
from gtd_drivers.agents.protocol import (
    Activity,
    Agent,
    Failure,
    FailureKind,
    Permissions,
    Result,
    Spent,
    Task,
    name_of,
    notices,
)
from gtd_drivers.events import Notice, Said, ToolEnded, ToolStarted

if TYPE_CHECKING:
    from gtd_drivers.agents.clients.acp import Acp
    from gtd_drivers.agents.clients.bash import Bash
    from gtd_drivers.agents.clients.claude import Claude
    from gtd_drivers.agents.clients.codex import Codex
    from gtd_drivers.agents.clients.gemini import Gemini
    from gtd_drivers.agents.clients.generic import Generic, Recipe
    from gtd_drivers.agents.clients.opencode import Opencode

__all__ = [
    "Acp",
    "Activity",
    "Agent",
    "Bash",
    "Claude",
    "Codex",
    "Failure",
    "FailureKind",
    "Gemini",
    "Generic",
    "Notice",
    "Opencode",
    "Permissions",
    "Rates",
    "Recipe",
    "Result",
    "Said",
    "Spent",
    "Task",
    "ToolEnded",
    "ToolStarted",
    "choose",
    "name_of",
    "notices",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # On demand, so that a run imports only the adapter that it uses.
        from importlib import import_module

        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.clients.{'generic' if name == 'Recipe' else name.lower()}"), name)
