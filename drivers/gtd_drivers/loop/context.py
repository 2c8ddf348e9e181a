"""What the beats of one run share."""

from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import gtd
from gtd_drivers.events import Listener
from gtd_drivers.loop.journal import Journal
from gtd_drivers.loop.settings import Settings
from gtd_drivers.loop.stop import Stop
from gtd_drivers.loop.workspace import Workspace
from gtd_drivers.record.log import RunLog
from gtd_drivers.record.masking import Secrets
from gtd_drivers.record.option_names import ACCEPT
from gtd_drivers.record.transcripts import Transcript


class Context(NamedTuple):
    """The workspace, the settings and the records of a run."""

    workspace: Workspace
    settings: Settings
    journal: Journal
    secrets: Secrets
    log: RunLog
    emit: Listener

    def cost(self, position: gtd.Position) -> Decimal | None:
        """Return what the process has cost, with the turns that have not landed."""
        return gtd.add_usage(gtd.Usage(position.cost), self.journal.record.spent).cost

    def take_up_turn(self, position: gtd.Position) -> Transcript:
        """Return the transcript of the turn that is due, having put away what an earlier one left unlanded."""
        transcript = Transcript(self.workspace.git_dir, self.workspace.common_dir, self.secrets)
        if (begun := self.journal.record.begun) != turn_start(position):
            if landed_by_hand := [turn for turn in position.turns if begun in turn.commit.parents]:
                transcript.keep_for(landed_by_hand[0].commit)
            transcript.discard()
        self.journal.begin_turn(turn_start(position))
        return transcript

    @property
    def see_log(self) -> str:
        return f"The full output is in {self.log.path}"


def turn_start(position: gtd.Position) -> str:
    """Return the commit at which the next turn was first due: the tip, unless the process was resumed since."""
    return next((turn.commit.id for turn in reversed(position.turns) if not turn.resumes), position.tip)


def require_own_config(journal: Journal, root: Path, *, accepted: bool = False) -> None:
    """Stop while the config holds a change from an agent's or a script's turn that no person has accepted."""
    if accepted:
        journal.update(config={})
    if changed := journal.check_config():
        raise Stop(
            "config-changed",
            "The gtd config changed while an agent or a script was running, so the turn has not landed:",
            *(f"  {path.relative_to(root) if path.is_relative_to(root) else path}" for path in changed),
            f"It decides what is run and what counts as green. Undo the change, or run with {ACCEPT} to keep it.",
        )
