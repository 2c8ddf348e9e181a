"""Why a run ends, and what a command makes of that."""

from decimal import Decimal
from typing import Literal, NamedTuple

Reason = Literal[
    "complete",  # The process has ended.
    "idle",  # Nothing was owed.
    "paused",  # The caller left between two beats.
    "gate",
    "stalled",
    "limit",
    "refused",  # A rule forbids the landing, and no agent may put that right.
    "config-changed",
    "error",
    "interrupted",
]

_FINE: frozenset[Reason] = frozenset({"complete", "idle", "paused"})
_BLOCKED: frozenset[Reason] = frozenset({"gate", "stalled", "limit", "refused", "config-changed"})


class Outcome(NamedTuple):
    """How a run ended and where it left the process; `cost` and `turns` are those of the whole process."""

    reason: Reason
    message: str
    state: str | None = None
    actor: str | None = None
    cost: Decimal | None = None
    turns: int = 0

    @property
    def blocked(self) -> bool:
        """Whether the process goes on once a person has acted."""
        return self.reason in _BLOCKED

    def exit_code(self, *, headless: bool = False) -> int:
        """Return the status that a command exits with."""
        if headless and self.blocked:
            return 2
        return 0 if self.reason in _FINE or self.reason == "gate" else 1


class Stop(Exception):
    """Ends the run from the depth of a beat; the loop turns it into an `Outcome`."""

    def __init__(self, reason: Reason, *lines: str) -> None:
        super().__init__("\n".join(lines).strip())
        self.reason = reason
