"""The turns of a process, and how it ended, as the page reads them."""

import gtd
from gtd_drivers.system.git import Git
from gtd_drivers.web.documents import Document, spend
from gtd_drivers.web.transcripts import WordJoiner


def listing(log: gtd.Log, engine: gtd.Engine) -> Document:
    """List the turns, oldest first."""
    states = engine.config().workflow.states
    squash = log.squash and log.squash.turn.commit
    return {
        "underWay": log.under_way,
        "turns": [
            _row(turn, states.get(turn.source), len(changes)) | ({} if index else {"label": "You started the process"})
            for index, (turn, changes) in enumerate(log.turns)
        ],
        "spend": spend(engine, (logged.turn for logged in log.turns), [*log.usage, *filter(None, [log.unlanded])]),
        "models": log.usage,
        "ending": log.ending,
        "squash": squash and {"commit": squash.id, "message": squash.message},
    }


def turn(git: Git, commit: str, engine: gtd.Engine) -> Document:
    """Return a turn's transcript, and for a red run what it printed."""
    found = engine.turn(commit)
    path, output = engine.chart().roles.get("feedback"), None
    if (
        found.turn.run
        and not found.turn.run.green
        and (blob := git.find("rev-parse", "-q", "--verify", f"{found.turn.commit.id}:{path}"))
    ):
        output = {"path": path, "text": git("cat-file", "blob", blob)}
    return {"transcript": list(WordJoiner().entries(found.transcript or ())), "output": output}


def _deed(state: gtd.State) -> str:
    """Say what a person did at a state, whose own label says what it waits for."""
    if state.is_review or state.asks_questions:
        return "You reviewed the work" if state.is_review else "You answered the questions"
    return f"You went on from “{state.label or state.name}”"


def _row(turn: gtd.Turn, state: gtd.State | None, file_count: int) -> Document:
    is_persons = turn.actor == "human"
    return {
        "commit": turn.commit.id,
        "parent": turn.commit.parents[0],
        "time": turn.commit.time,
        "source": turn.source,
        "target": turn.target,
        "label": _deed(state) if is_persons and state else (state and state.label) or turn.source,
        "kind": "message" if is_persons or not state else state.kind,
        "model": turn.usage.model,
        "cost": turn.usage.cost,
        "tokens": turn.usage.tokens,
        "run": turn.run,
        "notes": [note.text for note in turn.notes],
        "fileCount": file_count,
    }
