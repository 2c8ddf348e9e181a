"""The one way out for a run's events."""

from pathlib import Path

import gtd
from gtd_drivers import events
from gtd_drivers.events import Outcome, Reason
from gtd_drivers.record.log import RunLog
from gtd_drivers.record.masking import Secrets
from gtd_drivers.record.progress import Progress


class Reporter:
    """Hands each event, with its secrets masked, to the log and the listener."""

    def __init__(self, path: Path, listener: events.Listener | None, secrets: Secrets) -> None:
        self.secrets = secrets
        self.log: RunLog | None = None
        self.config: gtd.Config | None = None
        self._path = path
        self._listener = listener
        self._progress = Progress()

    def emit(self, event: events.Event) -> None:
        event = self.secrets.mask(event)
        self._progress(event)
        if self.log:
            self.log.event(event)
        if self._listener:
            self._listener(event)

    def outcome(self, reason: Reason, message: str) -> Outcome:
        """Return the outcome of ending the run here and now."""
        progress = self._progress
        state = self.config and self.config.workflow.states.get(progress.state or "")
        actor = state.actor if state else None
        return Outcome(reason, self.secrets.mask(message), progress.state, actor, progress.cost, progress.turns)

    def close(self, outcome: Outcome) -> None:
        """Emit the last events of the run, and the first if it did not get that far."""
        if outcome.state is None:
            self.emit(events.RunStart(str(self._path)))
        if outcome.blocked:
            self.emit(events.Blocked(outcome.reason, outcome.state, outcome.message))
        elif outcome.reason == "error":
            self.emit(events.Error(outcome.state, outcome.message))
        self.emit(outcome)
