"""Ending a run from within a beat."""

from decimal import Decimal

from gtd_drivers.events import Reason
from gtd_drivers.record.money import dollars


class Stop(Exception):
    """Ends the run from the depth of a beat; the loop turns it into an `Outcome`."""

    def __init__(self, reason: Reason, *lines: str) -> None:
        super().__init__("\n".join(lines).strip())
        self.reason = reason


def cost_limit_stop(who: str, spent: Decimal, allowed: Decimal, option: str) -> Stop:
    """Return the stop for a process or a fleet that may spend no more."""
    lead = f"The {who} has reached its limit of cost: {dollars(spent)} spent, {dollars(allowed)} allowed."
    return Stop("limit", lead, f"To go on, run with a higher {option}.")
