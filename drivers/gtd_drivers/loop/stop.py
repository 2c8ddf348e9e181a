"""Ending a run from within a beat."""

from gtd_drivers.events import Reason


class Stop(Exception):
    """Ends the run from the depth of a beat; the loop turns it into an `Outcome`."""

    def __init__(self, reason: Reason, *lines: str) -> None:
        super().__init__("\n".join(lines).strip())
        self.reason = reason
