"""The one way out for a run's events."""

from pathlib import Path

import gtd
from gtd_drivers import events
from gtd_drivers.events import Outcome, Reason
from gtd_drivers.record.delivery import Delivery
from gtd_drivers.record.log import RunLog
from gtd_drivers.record.masking import Secrets
from gtd_drivers.record.outcomes import keep_outcome
from gtd_drivers.record.progress import Progress
from gtd_drivers.system.git import HEADS


class Reporter:
    """Hands each event, with its secrets masked, to the log and the listener."""

    def __init__(self, path: Path, listener: events.Listener | None, secrets: Secrets, job: str | None = None) -> None:
        self.secrets = secrets
        self.delivery = Delivery(listener)
        self.log: RunLog | None = None
        self.git_dir: Path | None = None
        """Where to keep the outcome; set once the run holds the worktree's lock."""
        self._path = path
        self._job = job
        self._progress = Progress()
        self._config: gtd.Config | None = None
        self._branch: str | None = None
        self._tip: str | None = None

    def rests_at(self, position: gtd.Position, config: gtd.Config) -> None:
        """Take note of where the process is, for the outcome."""
        self._config, self._tip = config, position.tip
        self._branch = position.branch and position.branch.removeprefix(HEADS)

    def emit(self, event: events.Event) -> None:
        event = self.secrets.mask(event._replace(job=self._job))
        self._progress(event)
        if isinstance(event, events.Landed):
            self._tip = event.commit
        if self.log:
            self.log.event(event)
        self.delivery(event)

    def outcome(self, reason: Reason, message: str) -> Outcome:
        """Return the outcome of ending the run here and now."""
        progress = self._progress
        state = self._config and self._config.workflow.states.get(progress.state or "")
        standing = progress.state, state.actor if state else None, progress.cost, progress.turns
        place = self._branch, self._tip
        return Outcome(reason, self.secrets.mask(message), *standing, *place, None, progress.estimated, self._job)

    def close(self, outcome: Outcome) -> None:
        """Emit the last events of the run, and the first if it did not get that far."""
        if self.git_dir:
            keep_outcome(self.git_dir, outcome)
        if outcome.state is None:
            self.emit(events.RunStart(str(self._path)))
        for event in closing_events(outcome):
            self.emit(event)


def closing_events(outcome: Outcome) -> list[events.Event]:
    """Return the last events of a run that ends with this outcome."""
    if outcome.blocked:
        return [events.Blocked(outcome.reason, outcome.state, outcome.message), outcome]
    if outcome.reason == "error":
        return [events.Error(outcome.state, outcome.message), outcome]
    return [outcome]
