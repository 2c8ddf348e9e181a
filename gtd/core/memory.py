"""Which conversation a prompt belongs to, derived from history and stored nowhere."""

from gtd.core.history import Process
from gtd.core.results import Session
from gtd.workflow.model import State, Workflow

NAMESPACE = "ca4be249-805e-41c1-8b6a-75a11c011e25"


def memory_key(state: State, process: Process) -> str | None:
    """Name the current unbroken stay in a prompt's machine."""
    if state.kind != "prompt":
        return None
    run = process.run(state.scope)
    if not run:
        anchor = process.base.id
    elif run[0] is process.entry:
        anchor = run[0].commit.id
    else:
        anchor = run[0].commit.parents[0]
    return f"{state.scope or 'root'}#{anchor[:7]}"


def session(key: str, state: State, process: Process, workflow: Workflow) -> Session:
    """Return the conversation that a memory key stands for."""
    from uuid import UUID, uuid5

    sources = (workflow.states.get(turn.source) for turn in process.run(state.scope) if turn is not process.entry)
    begun = any(source and source.kind == "prompt" and source.scope == state.scope for source in sources)
    return Session(str(uuid5(UUID(NAMESPACE), key)), begun)
