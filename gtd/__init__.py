"""The gtd engine: it reads a repository, decides the next step and prints it. It never writes."""

from typing import TYPE_CHECKING

from gtd.errors import ConfigError, GtdError, Refusal, RepositoryError, UsageError

if TYPE_CHECKING:
    from gtd.core.gate import Choice, Gate, GateQuestion, GateReview, GuidePointer, Option, gate_document
    from gtd.core.litter import is_litter
    from gtd.core.results import (
        Abandonment,
        Beat,
        Chart,
        Entry,
        FileStat,
        Forgetting,
        Landing,
        Log,
        LoggedTurn,
        Position,
        Restoration,
        Scripts,
        Session,
        Status,
        TurnDetails,
        Undoing,
        Validation,
    )
    from gtd.core.rounds import ReviewRound
    from gtd.core.tested import command_digest
    from gtd.core.undone import Undo
    from gtd.core.usage import add_usage
    from gtd.core.values import (
        Change,
        Commit,
        Counts,
        Evidence,
        EvidenceFinding,
        Note,
        Package,
        Run,
        Tokens,
        Turn,
        Usage,
    )
    from gtd.core.wording import rows
    from gtd.engine import Engine
    from gtd.git.local import find_transcript, note_path, transcript_path
    from gtd.steering import Comment
    from gtd.workflow.model import Config, Edge, Setting, State
    from gtd.workflow.variables import parse_vars

__version__ = "0.2.0"

__all__ = [
    "COMMANDS",
    "Abandonment",
    "Beat",
    "Change",
    "Chart",
    "Choice",
    "Comment",
    "Commit",
    "Config",
    "ConfigError",
    "Counts",
    "Edge",
    "Engine",
    "Entry",
    "Evidence",
    "EvidenceFinding",
    "FileStat",
    "Forgetting",
    "Gate",
    "GateQuestion",
    "GateReview",
    "GtdError",
    "GuidePointer",
    "Landing",
    "Log",
    "LoggedTurn",
    "Note",
    "Option",
    "Package",
    "Position",
    "Refusal",
    "RepositoryError",
    "Restoration",
    "ReviewRound",
    "Run",
    "Scripts",
    "Session",
    "Setting",
    "State",
    "Status",
    "Tokens",
    "Turn",
    "TurnDetails",
    "Undo",
    "Undoing",
    "Usage",
    "UsageError",
    "Validation",
    "add_usage",
    "command_digest",
    "find_transcript",
    "gate_document",
    "is_litter",
    "note_path",
    "parse_vars",
    "rows",
    "transcript_path",
]

COMMANDS = (
    *("next", "status", "gate", "land", "log", "validate", "undo", "abandon", "restore", "resume", "forget"),
    *("check", "init", "workflow", "visualize", "lsp", "install", "version", "help"),
)

if not TYPE_CHECKING:
    # The cheapest to import come first.
    _HOMES = (
        *("core.litter", "core.values", "core.usage", "core.wording", "steering", "workflow.model", "git.local"),
        *("workflow.variables", "core.results", "engine", "core.tested", "core.rounds", "core.gate"),
    )

    def __getattr__(name: str) -> object:
        # On demand, so that a command such as `gtd check` does not pay for the whole engine.
        from importlib import import_module

        if name in __all__:
            for home in _HOMES:
                if value := getattr(import_module(f"gtd.{home}"), name, None):
                    globals()[name] = value
                    return value
        raise AttributeError(f"module 'gtd' has no attribute {name!r}")
