"""Which conversation a prompt belongs to, derived from history and stored nowhere."""

from collections.abc import Sequence

from gtd.core.history import Process
from gtd.core.results import Session
from gtd.core.undone import Undo
from gtd.core.values import Turn
from gtd.workflow.model import State, Workflow

NAMESPACE = "ca4be249-805e-41c1-8b6a-75a11c011e25"


def memory_key(state: State, process: Process) -> str | None:
    """Name the current unbroken stay in a prompt's machine."""
    if state.kind != "prompt":
        return None
    run = process.run(state.scope)
    if undo := _undo_within(run, process):
        anchor = undo.commit.id
    elif not run:
        anchor = process.base.id
    elif run[0] is process.entry:
        anchor = run[0].commit.id
    else:
        anchor = run[0].commit.parents[0]
    return f"{state.scope or 'root'}#{anchor[:7]}"


def session(key: str, state: State, process: Process, workflow: Workflow) -> Session:
    """Return the conversation that a memory key stands for."""
    from uuid import UUID, uuid5

    run = process.run(state.scope)
    if undo := _undo_within(run, process):
        run = process.turns[undo.after :]
    prompts = {(other.name, other.actor) for other in workflow.states.values() if _shares_memory(other, state)}
    begun = any((turn.source, turn.actor) in prompts for turn in run if turn is not process.entry)
    return Session(str(uuid5(UUID(NAMESPACE), key)), begun)


def _shares_memory(other: State, state: State) -> bool:
    return other.kind == "prompt" and other.scope == state.scope


def _undo_within(run: Sequence[Turn], process: Process) -> Undo | None:
    """Return the last undo, if it came during this stay: the conversation then holds turns that are no more."""
    return next((undo for undo in process.undos[-1:] if undo.after > len(process.turns) - len(run)), None)
