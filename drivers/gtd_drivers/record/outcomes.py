"""How the last run in a worktree ended, for whoever looks later."""

import json
from decimal import Decimal
from pathlib import Path

from gtd_drivers import events
from gtd_drivers.events import Outcome
from gtd_drivers.system.files import write_atomically

_FILE = "gtd-outcome.json"


def keep_outcome(git_dir: Path, outcome: Outcome) -> None:
    """Store a run's last event."""
    write_atomically(git_dir / _FILE, events.to_json(outcome))


def drop_outcome(git_dir: Path) -> None:
    """Forget the last outcome, as a new run begins."""
    (git_dir / _FILE).unlink(missing_ok=True)


def read_outcome(git_dir: Path) -> Outcome | None:
    """Return the last run's outcome, without its gate; None if a run is under way, was killed, or there was none."""
    try:
        stored = json.loads((git_dir / _FILE).read_bytes(), parse_float=Decimal)
    except (FileNotFoundError, ValueError):  # After a power cut the file can be empty.
        return None
    return Outcome(stored["outcome"], **{name: value for name, value in stored.items() if name in Outcome._fields})
