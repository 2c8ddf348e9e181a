"""The gtd engine: it reads a repository, decides the next step and prints it. It never writes."""

from typing import TYPE_CHECKING

from gtd.errors import ConfigError, GtdError, Refusal, RepositoryError, UsageError

if TYPE_CHECKING:
    from gtd.core.gate import Choice, GateQuestion, GateReview, GateValue, GuidePointer, Option, gate_document
    from gtd.core.litter import is_litter
    from gtd.core.records import Receipt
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
    from gtd.core.turns import parse_turn, squashed_tip
    from gtd.core.undone import Undo
    from gtd.core.usage import add_usage, has_landed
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
    from gtd.core.wording import quote_agent, rows
    from gtd.engine import Engine
    from gtd.git.local import find_transcript, last_words, note_path, transcript_path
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
    "GateQuestion",
    "GateReview",
    "GateValue",
    "GtdError",
    "GuidePointer",
    "Landing",
    "Log",
    "LoggedTurn",
    "Note",
    "Option",
    "Package",
    "Position",
    "Receipt",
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
    "has_landed",
    "is_litter",
    "last_words",
    "note_path",
    "parse_turn",
    "parse_vars",
    "quote_agent",
    "rows",
    "squashed_tip",
    "transcript_path",
]

COMMANDS = (
    *("next", "status", "gate", "land", "log", "validate", "undo", "abandon", "restore", "resume", "forget"),
    *("check", "init", "workflow", "visualize", "lsp", "install", "version", "help"),
)

if not TYPE_CHECKING:
    _HOMES = {
        "core.gate": "Choice GateValue GateQuestion GateReview GuidePointer Option gate_document",
        "core.litter": "is_litter",
        "core.records": "Receipt",
        "core.rounds": "ReviewRound",
        "core.tested": "command_digest",
        "core.turns": "parse_turn squashed_tip",
        "core.undone": "Undo",
        "core.usage": "add_usage has_landed",
        "core.values": "Change Commit Counts Evidence EvidenceFinding Note Package Run Tokens Turn Usage",
        "core.wording": "quote_agent rows",
        "engine": "Engine",
        "git.local": "find_transcript last_words note_path transcript_path",
        "steering": "Comment",
        "workflow.model": "Config Edge Setting State",
        "workflow.variables": "parse_vars",
    }

    def __getattr__(name: str) -> object:
        # On demand, so that a command such as `gtd check` does not pay for the whole engine.
        from importlib import import_module

        if name not in __all__:
            raise AttributeError(f"module 'gtd' has no attribute {name!r}")
        home = next((home for home, names in _HOMES.items() if name in names.split()), "core.results")
        globals()[name] = value = getattr(import_module(f"gtd.{home}"), name)
        return value
