"""Finding the process in the commits below a tip."""

from collections.abc import Mapping
from typing import NamedTuple

from gtd.core.snapshot import Reader
from gtd.core.turns import parse_turn, squashed_tip
from gtd.core.values import Commit, Turn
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
    """Oldest first, without those that only resume."""
    above: tuple[Commit, ...]
    """The ordinary commits that interrupt it, newest first."""
    tip_is_empty: bool = False
    """Whether the tip is a turn that has the tree of its parent."""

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

    def agent_turns(self, workflow: Workflow) -> int:
        sources = (workflow.states.get(turn.source) for turn in self.turns[bool(self.entry) :])
        return sum(source is not None and source.kind == "prompt" for source in sources)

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
    counted = tuple(turn for turn in reversed(turns) if not turn.resumes)
    top = above[0] if above else turns[0].commit
    return Process(top, below[0], turns[0].target, counted, tuple(above), trees[0] == trees[1])


def _require_start(oldest: Turn | None, endings: set[str], *, inside: bool) -> None:
    if oldest.target not in endings if oldest else inside:
        raise RepositoryError(
            "this shallow clone lacks the commit where the process started",
            "Deepen it with `git fetch --unshallow` or `git fetch --deepen=100`.",
        )
