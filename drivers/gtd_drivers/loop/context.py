"""What the beats of one run share."""

from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import gtd
from gtd_drivers.agents.usage import add
from gtd_drivers.events import Listener
from gtd_drivers.loop.journal import Journal
from gtd_drivers.loop.settings import Settings
from gtd_drivers.loop.stop import Stop
from gtd_drivers.loop.workspace import Workspace
from gtd_drivers.record.log import RunLog
from gtd_drivers.record.masking import Secrets


class Context(NamedTuple):
    """The means and the terms of a run."""

    worktree: Workspace
    settings: Settings
    journal: Journal
    secrets: Secrets
    log: RunLog
    emit: Listener

    def cost(self, position: gtd.Position) -> Decimal | None:
        """Return what the process has cost, with the turns that have not landed."""
        return add(gtd.Usage(position.cost), self.journal.notes.spent).cost

    @property
    def see_log(self) -> str:
        return f"The full output is in {self.log.path}"


def steering_paths(position: gtd.Position) -> tuple[str, ...]:
    """Return the files and directories that hold the process's own bookkeeping, wherever the vars put them."""
    named = [path for name, path in position.vars.items() if name.endswith("File") or name == "packagesDir"]
    outside = [path for path in (position.file, *named) if path and not Path(path).is_relative_to(position.state_dir)]
    return tuple(dict.fromkeys([position.state_dir, *outside]))


def require_own_config(journal: Journal, root: Path, *, accepted: bool = False) -> None:
    """Stop while the config holds a change from an agent's turn that no person has accepted."""
    if accepted:
        journal.note(config={})
    if changed := journal.check_config():
        raise Stop(
            "config-changed",
            "The gtd config changed during an agent's turn, so the turn has not landed:",
            *(f"  {path.relative_to(root) if path.is_relative_to(root) else path}" for path in changed),
            "It decides what is run and what counts as green. Undo the change, or run with --accept to keep it.",
        )


def moved_stop(during: str) -> Stop:
    """Return the stop for a HEAD that is no longer where the beat began."""
    return Stop(
        "error",
        f"HEAD moved during {during}, so nothing has landed.",
        "`git reflog` shows where it was, and `gtd status` where things stand. Run again once it is where you want it.",
    )
