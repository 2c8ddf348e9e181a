"""How messages name a run's options: as the library spells them, which a command then turns into its own."""

MAX_COST = "`Limits.cost`"
MAX_TOTAL_COST = "`max_total_cost`"
MAX_TURNS = "`Limits.turns`"
TURN_TIMEOUT = "`Limits.turn_timeout`"
SCRIPT_TIMEOUT = "`Limits.script_timeout`"
FULL_PERMISSIONS = '`permissions="full"`'
ACCEPT = '`consent="given"`'
WITH_EDITS = "`with_edits=True`"

_OPTIONS = {
    MAX_COST: "--max-cost",
    MAX_TOTAL_COST: "--max-total-cost",
    MAX_TURNS: "--max-turns",
    TURN_TIMEOUT: "--turn-timeout",
    SCRIPT_TIMEOUT: "--script-timeout",
    FULL_PERMISSIONS: "--permissions full",
    ACCEPT: "--accept",
    WITH_EDITS: "--with-edits",
}


def as_options(message: str) -> str:
    """Return a message for someone who runs a command."""
    for term, option in _OPTIONS.items():
        message = message.replace(term, option)
    return message
