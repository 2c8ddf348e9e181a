"""How things stand in a worktree, as the JSON that the page reads. It is private to the page, and holds no var."""

from collections.abc import Iterable, Mapping
from functools import reduce

import gtd
from gtd_drivers.events import plain
from gtd_drivers.loop import settings
from gtd_drivers.loop.journal import Journal
from gtd_drivers.record.option_names import as_options
from gtd_drivers.record.outcomes import read_outcome
from gtd_drivers.system.git import HEADS, Git
from gtd_drivers.web import gates
from gtd_drivers.web.prose import prose

Document = dict[str, object]

_MAX_FILES_OF_SKETCH = 20
_UNFINISHED = ("unanswered-questions", "unfinished-review")


def now(engine: gtd.Engine, git: Git, *, running: bool) -> Document | None:
    """Describe the process; None if it moved while it was being read.

    What a landing would do is left out: in the middle of one, or of an agent's turn, that would be a false alarm.
    """
    status = engine.status()
    position, chart = status.position, engine.chart()
    gate = engine.gate() if position.kind == "message" else None
    if gate and gate.tip != position.tip:
        return None
    usages = [*position.usage, Journal(engine.git_dir).record.spent] if position.turns else []
    is_idle = not position.turns and position.kind == "message"
    return {
        "root": str(engine.root),
        "branch": position.branch and position.branch.removeprefix(HEADS),
        "tip": position.tip,
        "state": position.state,
        "kind": position.kind,
        "label": position.label or position.state,
        "underWay": bool(position.turns),
        "running": running,
        "since": position.turns[-1].commit.time if position.turns else None,
        "agentTurns": position.agent_turns,
        "package": plain(position.package),
        "spend": plain(spend(engine, position.turns, usages)),
        "sketch": prose(_sketch(git, position, chart.roles.get("notes"))) if position.turns else None,
        "notes": [note.text for note in position.notes],
        "steering": position.steering,
        "pending": bool(position.changes),
        "edits": plain([change for change in position.changes if not (gate and position.is_steering(change.path))]),
        "message": prose(engine.next().content) if is_idle and not position.changes else None,
        "gate": gate and gates.document(gate, chart),
        "stop": None if running else _stop(engine, status),
        "problem": _obstacle(engine, status, git.env),
    }


def problem(error: gtd.GtdError | OSError) -> Document:
    if isinstance(error, OSError):
        return {"message": str(error)}
    return {"message": as_options(error.message), "hint": error.hint and as_options(error.hint)}


def spend(engine: gtd.Engine, turns: Iterable[gtd.Turn], usages: Iterable[gtd.Usage]) -> Document | None:
    """Add up dollars and tokens; None if nothing is known of either."""
    total = reduce(gtd.add_usage, usages, gtd.Usage())
    if total.cost is None and total.tokens is None:
        return None
    # Only a transcript says that a cost was worked out from tokens. One turn of each model tells.
    samples = {turn.usage.model: turn.commit for turn in turns if turn.usage.cost}.values()
    transcripts = (gtd.find_transcript(engine.common_dir, commit) for commit in samples)
    estimated = any(path and b'"estimated":true' in path.read_bytes() for path in transcripts)
    return {**total._asdict(), "estimated": estimated}


def _sketch(git: Git, position: gtd.Position, todo: str | None) -> str:
    """Return the person's words, or else the names of the files in which they sketched."""
    first = position.turns[0].commit
    changed = git.names("diff-tree", "-r", "-z", "--name-only", "--diff-filter=d", position.base, first.id, "--")
    if todo in changed:
        return git("cat-file", "blob", f"{first.id}:{todo}")
    return "".join(f"    {name}\n" for name in changed[:_MAX_FILES_OF_SKETCH])


def _stop(engine: gtd.Engine, status: gtd.Status) -> Document | None:
    """Say why the last run stopped short, if the process has not moved since."""
    outcome, position = read_outcome(engine.git_dir), status.position
    if not outcome or outcome.reason in ("gate", "complete", "idle") or outcome.tip not in (None, position.tip):
        return None
    if position.kind == "message" and outcome.reason in ("interrupted", "paused"):
        return None  # It was only waiting.
    if position.kind == "message" and status.refusal and status.refusal.code in _UNFINISHED:
        return None  # The page shows how far the person has got.
    return {"reason": outcome.reason, "message": as_options(outcome.message)}


def _obstacle(engine: gtd.Engine, status: gtd.Status, env: Mapping[str, str]) -> Document | None:
    """Say what would stop any run before it began."""
    try:
        settings.resolve(engine.config(), env)
    except gtd.GtdError as error:
        return problem(error)
    return problem(status.refusal) if status.position.interrupted and status.refusal else None
