"""The gtd engine: it reads a repository, decides the next step and prints it. It never writes."""

from typing import TYPE_CHECKING

from gtd.errors import ConfigError, GtdError, Refusal, RepositoryError, UsageError

if TYPE_CHECKING:
    from gtd.core.results import (
        Abandonment,
        Beat,
        Chart,
        Entry,
        Landing,
        Log,
        Position,
        Restoration,
        Scripts,
        Session,
        Status,
        Validation,
    )
    from gtd.core.values import Change, Tokens, Turn, Usage
    from gtd.core.wording import rows
    from gtd.engine import Engine
    from gtd.workflow.model import Config, Edge, Setting

__version__ = "0.1.0"
__all__ = [
    "Abandonment",
    "Beat",
    "Change",
    "Chart",
    "Config",
    "ConfigError",
    "Edge",
    "Engine",
    "Entry",
    "GtdError",
    "Landing",
    "Log",
    "Position",
    "Refusal",
    "RepositoryError",
    "Restoration",
    "Scripts",
    "Session",
    "Setting",
    "Status",
    "Tokens",
    "Turn",
    "Usage",
    "UsageError",
    "Validation",
    "rows",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # On demand, so that a command such as `gtd check` does not pay for the whole engine.
        from importlib import import_module

        if name in __all__:
            for home in ("core.values", "core.wording", "workflow.model", "core.results", "engine"):
                if value := getattr(import_module(f"gtd.{home}"), name, None):
                    globals()[name] = value
                    return value
        raise AttributeError(f"module 'gtd' has no attribute {name!r}")
