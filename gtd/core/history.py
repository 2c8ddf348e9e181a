"""Finding the process in the commits below a tip."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from gtd.core.snapshot import Reader
from gtd.core.turns import parse_turn, squashed_tip
from gtd.core.undone import Undo, parse_undo
from gtd.core.values import Commit, Turn, Usage
from gtd.errors import RepositoryError
from gtd.workflow.model import HUMAN, Workflow

MAX_ORDINARY_COMMITS = 20


class Process(NamedTuple):
    """The turns since the last rest at the initial state."""

    tip: Commit
    base: Commit
    """The commit below the first turn; the tip if there is none."""
    state: str
    turns: tuple[Turn, ...]
    """Oldest first, without those that only resume or undo."""
    above: tuple[Commit, ...]
    """The ordinary commits that interrupt it, newest first."""
    tip_is_empty: bool = False
    """Whether the tip is a turn that has the tree of its parent."""
    undos: tuple[Undo, ...] = ()

    @property
    def entry(self) -> Turn | None:
        """The first turn, if `--entry` made it."""
        first = self.turns[0] if self.turns else None
        return first if first and first.source == first.target and first.actor == HUMAN else None

    @property
    def start(self) -> str:
        """The commit from which the process's whole change is reviewed."""
        return (self.entry and self.entry.review_base) or self.base.id

    @property
    def vars(self) -> Mapping[str, str]:
        """The vars that were fixed for this process as it started."""
        return (self.turns and self.turns[0].vars) or {}

    @property
    def spent(self) -> list[Usage]:
        """What each turn spent, and what those did that were taken back."""
        return [*(turn.usage for turn in self.turns), *(usage for undo in self.undos for usage in undo.usage)]

    def turns_of_agents(self, workflow: Workflow) -> list[Turn]:
        """Return the turns that answered a prompt."""
        sources = ((turn, workflow.states.get(turn.source)) for turn in self.turns[bool(self.entry) :])
        return [turn for turn, state in sources if state and state.kind == "prompt"]

    def agent_turns(self, workflow: Workflow) -> int:
        """Count the turns that agents took, with those that were taken back."""
        return len(self.turns_of_agents(workflow)) + sum(undo.agent_turns for undo in self.undos)

    def since(self, earlier: "Process") -> "Process":
        """Return the part of this process that came after an earlier moment of it."""
        count = len(earlier.turns)
        undos = tuple(undo._replace(after=undo.after - count) for undo in self.undos[len(earlier.undos) :])
        return self._replace(base=earlier.tip, turns=self.turns[count:], undos=undos)

    def run(self, scope: str) -> tuple[Turn, ...]:
        """Return the unbroken run of latest turns that led into a machine or its children."""
        prefix = f"{scope}." if scope else ""
        start = len(self.turns)
        while start and self.turns[start - 1].target.startswith(prefix):
            start -= 1
        return self.turns[start:]


def read_process(reader: Reader, tip: str, workflow: Workflow) -> Process:
    """Walk down from `tip` only as far as the process goes."""
    actors = workflow.actors | {HUMAN}
    endings = {workflow.initial, *(name for name, state in workflow.states.items() if state.kind == "commit")}
    turns: list[Turn] = []
    above: list[Commit] = []
    below: list[Commit] = []
    trees: list[str] = []
    for commit in reader.commits(tip):
        trees.append(commit.tree)
        turn = parse_turn(commit, actors) if commit.parents else None
        if turn and turn.target not in endings:
            above = above if turns else below
            turns.append(turn)
            below = []
            continue
        below.append(commit)
        may_step_over = not turns or turns[-1].resumes
        if not commit.parents and reader.shallow:
            _require_start(parse_turn(commit, actors), endings, inside=bool(turns) and may_step_over)
        if turn or not may_step_over or squashed_tip(commit) or len(below) > MAX_ORDINARY_COMMITS:
            break
    if not turns:
        top = below[0]
        repeats = turn is not None and turn.commit is top and turn.source == turn.target
        return Process(top, top, workflow.initial, (), (), repeats and not reader.diffs([(top.parents[0], tip)])[0])
    counted, undos = _counted(reversed(turns))
    top = above[0] if above else turns[0].commit
    return Process(top, below[0], turns[0].target, counted, tuple(above), trees[0] == trees[1], undos)


def _counted(commits: Iterable[Turn]) -> tuple[tuple[Turn, ...], tuple[Undo, ...]]:
    """Tell the turns that moved the process from its undos, whose notes pass to the turn below them."""
    turns: list[Turn] = []
    undos: list[Undo] = []
    for turn in commits:
        if turns and turn.source == turn.target and (undo := parse_undo(turn.commit, len(turns))):
            undos.append(undo)
            turns[-1] = turns[-1]._replace(notes=turns[-1].notes + turn.notes)
        elif not turn.resumes:
            turns.append(turn)
    return tuple(turns), tuple(undos)


def _require_start(oldest: Turn | None, endings: set[str], *, inside: bool) -> None:
    if oldest.target not in endings if oldest else inside:
        raise RepositoryError(
            "this shallow clone lacks the commit where the process started",
            "Deepen it with `git fetch --unshallow` or `git fetch --deepen=100`.",
        )
