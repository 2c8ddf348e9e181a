"""A process turn by turn, with the files that each changed."""

from gtd.core import squash
from gtd.core.history import read_process
from gtd.core.rest import Rest
from gtd.core.results import Log, LoggedTurn
from gtd.core.snapshot import HISTORY, Reader
from gtd.core.turns import squashed_tip
from gtd.core.usage import by_model
from gtd.core.values import Turn, Usage
from gtd.errors import RepositoryError
from gtd.text import printable
from gtd.workflow.model import Workflow


def here(rest: Rest) -> Log:
    """List the process under way, or else the one that `history` retains."""
    turns, last = rest.process.turns, Usage()
    if not rest.under_way and (retained := rest.reader.ref(HISTORY)):
        turns = read_process(rest.reader, retained, rest.workflow).turns
        if record := squash.last_record(rest.reader):
            last = record.usage
    return _log(rest.reader, turns, last, under_way=rest.under_way)


def at(reader: Reader, tip: str, workflow: Workflow) -> Log:
    """List the process whose tip a commit is, or else the one that it squashed, if those turns are still there."""
    if not (commit := reader.resolve(tip)):
        raise RepositoryError(f"{printable(tip)} is no commit of this repository")
    process = read_process(reader, commit, workflow)
    turns = process.turns
    if not turns and (squashed := squashed_tip(process.tip)) and (retained := reader.resolve(squashed)):
        turns = read_process(reader, retained, workflow).turns
    return _log(reader, turns, Usage(), under_way=bool(process.turns))


def _log(reader: Reader, turns: tuple[Turn, ...], last: Usage, *, under_way: bool) -> Log:
    diffs = reader.diffs([(turn.commit.parents[0], turn.commit.id) for turn in turns])
    return Log(under_way, tuple(map(LoggedTurn, turns, diffs)), by_model([*(turn.usage for turn in turns), last]))
