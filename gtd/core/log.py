"""A process turn by turn, and one turn in full."""

from gtd.core import retention
from gtd.core.history import Process, read_process
from gtd.core.rest import Rest
from gtd.core.results import Log, LoggedTurn
from gtd.core.retention import Retained
from gtd.core.snapshot import HISTORY, Reader
from gtd.core.turns import parse_turn, squashed_tip
from gtd.core.usage import by_model, has_landed
from gtd.core.values import Turn, Usage
from gtd.errors import RepositoryError, UsageError
from gtd.text import printable
from gtd.workflow.model import HUMAN, Workflow


def here(rest: Rest, unlanded: Usage, spent_at: str) -> Log:
    """List the process under way, with what a driver has spent since the commit `spent_at`; or else the last one."""
    if not rest.under_way and (tip := rest.reader.ref(HISTORY)):
        return _of_retained(rest.reader, rest.workflow, retention.find(rest.reader, tip))
    found = _of_process(rest.reader, rest.workflow, rest.process)
    is_owed = rest.under_way and unlanded != Usage() and not has_landed(unlanded, spent_at, rest.process.turns)
    return found._replace(unlanded=unlanded) if is_owed else found


def at(reader: Reader, tip: str, workflow: Workflow) -> Log:
    """List the process whose tip a commit is, or else the one that it squashed, if those turns are still there."""
    process = read_process(reader, _resolve(reader, tip), workflow)
    if not process.turns and (squashed := squashed_tip(process.tip)) and (last := reader.resolve(squashed)):
        ended = retention.find(reader, last)._replace(ending="squashed", squash=process.tip.id, kept=None)
        return _of_retained(reader, workflow, ended)
    return _of_process(reader, workflow, process)


def retained(reader: Reader, workflow: Workflow) -> list[Log]:
    """List all that is retained, oldest first."""
    return [_of_retained(reader, workflow, ended) for ended in retention.everything(reader)]


def turn(reader: Reader, commit: str, workflow: Workflow) -> LoggedTurn:
    """Return the turn or the squash that a commit is."""
    found = next(reader.commits(_resolve(reader, commit)))
    if found.parents and (parsed := parse_turn(found, None)):
        return _with_changes(reader, [parsed])[0]
    if found.parents and squashed_tip(found):
        alone = Turn(found, HUMAN, workflow.initial, workflow.initial)
        return at(reader, found.id, workflow).squash or _with_changes(reader, [alone])[0]
    raise UsageError(f"{printable(commit)} is an ordinary commit, not a turn", "`gtd log` lists the turns.")


def _resolve(reader: Reader, commit: str) -> str:
    if found := reader.resolve(commit):
        return found
    raise RepositoryError(f"{printable(commit)} is no commit of this repository")


def _of_process(reader: Reader, workflow: Workflow, process: Process) -> Log:
    turns = _with_changes(reader, list(process.turns))
    return Log(
        bool(turns), turns, by_model(process.spent), process.agent_turns(workflow), process.tip.id, process.undos
    )


def _of_retained(reader: Reader, workflow: Workflow, ended: Retained) -> Log:
    process = read_process(reader, ended.tip, workflow)
    if ended.kept:
        process = process.since(read_process(reader, ended.kept, workflow))
    found = _of_process(reader, workflow, process)._replace(under_way=False, ending=ended.ending, notes=ended.notes)
    found = found._replace(usage=by_model([*found.usage, ended.usage]))
    # Once it has been amended or restored, git may have deleted the squash.
    if not (ended.squash and reader.resolve(ended.squash)):
        return found
    state = workflow.states.get(process.state)
    actor = (state and state.actor) or HUMAN
    squash = Turn(next(reader.commits(ended.squash)), actor, process.state, workflow.initial, ended.usage)
    return found._replace(squash=_with_changes(reader, [squash])[0])


def _with_changes(reader: Reader, turns: list[Turn]) -> tuple[LoggedTurn, ...]:
    return tuple(map(LoggedTurn, turns, reader.diffs([(turn.commit.parents[0], turn.commit.id) for turn in turns])))
