"""Dropping a retained process, with all that was kept beside it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from gtd.core import log, plan, retention
from gtd.core.plan import Move, Plan
from gtd.core.rest import Rest
from gtd.core.results import Log
from gtd.core.snapshot import HISTORY
from gtd.core.values import Commit
from gtd.errors import Refusal
from gtd.stored import RETAINED, SAVED
from gtd.text import counted, printable


def plan_forget(rest: Rest, commit: str, transcript: Callable[[Commit], Path | None]) -> tuple[tuple[str, ...], Plan]:
    """Return the retained tips that go with the process of a turn or a squash, and the steps that drop them."""
    reader = rest.reader
    logs = {found.tip: found for found in log.retained(reader, rest.workflow)}
    tips = tuple(dict.fromkeys(_with_undone(_holder(rest, logs, commit), logs)))
    others = [found for tip, found in logs.items() if tip not in tips]
    spared = {*_commits(others), *(turn.commit for turn in rest.process.turns)}
    gone = {held.id: held for held in _commits(logs[tip] for tip in tips) if held not in spared}
    moves = {move.ref: move for move in retention.adoptions(reader)}
    moves |= {ref: Move(ref, None) for ref in reader.refs(SAVED) if ref.split("/")[-2] in gone}
    moves |= {ref: Move(ref, None) for ref in (f"{RETAINED}/{tip}" for tip in tips)}
    if (last := reader.ref(HISTORY)) in tips:
        moves[HISTORY] = Move(HISTORY, None, last)
    count = sum(len(logs[tip].turns) for tip in tips)
    return tips, Plan(
        (
            plan.ExpectHead(rest.head),
            plan.DeleteTranscripts(tuple(str(path) for path in map(transcript, gone.values()) if path)),
            plan.MoveRefs(("gtd: forget",), tuple(moves.values())),
            plan.Say(f"forgot {counted(count, 'turn')}", "\nGit deletes them once its own reflogs expire."),
        )
    )


def _holder(rest: Rest, logs: Mapping[str, Log], commit: str) -> str:
    wanted = rest.reader.resolve(commit)
    if wanted and wanted in logs:
        return wanted
    if holders := [tip for tip, found in logs.items() if any(held.id == wanted for held in _commits([found]))]:
        return holders[-1]
    raise Refusal("cannot-forget", f"{printable(commit)} is in no retained process", "`gtd log --all` lists them.")


def _with_undone(tip: str, logs: Mapping[str, Log]) -> Iterator[str]:
    if tip in logs:
        yield tip
        for undo in logs[tip].undos:
            yield from _with_undone(undo.dropped, logs)


def _commits(logs: Iterable[Log]) -> Iterator[Commit]:
    for found in logs:
        yield from (logged.turn.commit for logged in (*found.turns, found.squash) if logged)
        yield from (undo.commit for undo in found.undos)
