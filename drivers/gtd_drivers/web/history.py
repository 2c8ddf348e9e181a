"""The turns of a process, and how it ended, as the page reads them."""

import gtd
from gtd_drivers.system.git import Git
from gtd_drivers.web.documents import Document, spend
from gtd_drivers.web.transcripts import TranscriptReader


def listing(git: Git, log: gtd.Log, engine: gtd.Engine) -> Document:
    """List the turns, oldest first."""
    states = engine.config().workflow.states
    return {
        "underWay": log.under_way,
        "turns": [_row(turn, states.get(turn.source), len(changes)) for turn, changes in log.turns],
        "spend": spend(log.usage),
        "models": log.usage,
        "ending": None if log.under_way or not log.turns else {},
    }


def turn(git: Git, log: gtd.Log, commit: str, engine: gtd.Engine) -> Document:
    """Return a turn's transcript, and for a red run what it printed."""
    found = next((logged for logged in log.turns if logged.turn.commit.id == commit), None)
    if not found:
        raise gtd.UsageError(f"{commit} is no turn of this process")
    entries, _ = TranscriptReader(gtd.transcript_path(engine.common_dir, found.turn.commit)).read()
    output = None
    if found.turn.run and not found.turn.run.green and (path := engine.chart().roles.get("feedback")):
        output = {"path": path, "text": git("cat-file", "blob", f"{commit}:{path}")}
    return {"transcript": entries, "output": output}


def _row(turn: gtd.Turn, state: gtd.State | None, file_count: int) -> Document:
    is_persons = turn.actor == "human"
    return {
        "commit": turn.commit.id,
        "parent": turn.commit.parents[0],
        "time": turn.commit.time,
        "source": turn.source,
        "target": turn.target,
        "label": (state and state.label) or turn.source,
        "kind": "message" if is_persons or not state else state.kind,
        "who": "You" if is_persons else turn.usage.model,
        "cost": turn.usage.cost,
        "tokens": turn.usage.tokens,
        "run": turn.run,
        "notes": [note.text for note in turn.notes],
        "fileCount": file_count,
    }
