"""A process turn by turn, with the files that each changed."""

from gtd.core import squash
from gtd.core.history import Process, read_process
from gtd.core.rest import Rest
from gtd.core.results import Log, LoggedTurn
from gtd.core.snapshot import HISTORY, Reader
from gtd.core.turns import squashed_tip
from gtd.core.usage import by_model
from gtd.core.values import Usage
from gtd.errors import RepositoryError
from gtd.text import printable
from gtd.workflow.model import Workflow


def here(rest: Rest) -> Log:
    """List the process under way, or else the one that `history` retains."""
    process, last = rest.process, Usage()
    if not rest.under_way and (retained := rest.reader.ref(HISTORY)):
        process = read_process(rest.reader, retained, rest.workflow)
        if record := squash.last_record(rest.reader):
            last = record.usage
    return _log(rest.reader, rest.workflow, process, last, under_way=rest.under_way)


def at(reader: Reader, tip: str, workflow: Workflow) -> Log:
    """List the process whose tip a commit is, or else the one that it squashed, if those turns are still there."""
    if not (commit := reader.resolve(tip)):
        raise RepositoryError(f"{printable(tip)} is no commit of this repository")
    process = read_process(reader, commit, workflow)
    under_way = bool(process.turns)
    if not under_way and (squashed := squashed_tip(process.tip)) and (retained := reader.resolve(squashed)):
        process = read_process(reader, retained, workflow)
    return _log(reader, workflow, process, Usage(), under_way=under_way)


def _log(reader: Reader, workflow: Workflow, process: Process, last: Usage, *, under_way: bool) -> Log:
    turns = process.turns
    diffs = reader.diffs([(turn.commit.parents[0], turn.commit.id) for turn in turns])
    usage = by_model([*(turn.usage for turn in turns), last])
    return Log(under_way, tuple(map(LoggedTurn, turns, diffs)), usage, process.agent_turns(workflow))
