"""What gtd changes in the steering files as a turn lands, so that what a person is shown does not rest on an agent."""

from collections.abc import Iterator

from gtd.core import rounds, tested
from gtd.core.plan import WriteFile
from gtd.core.rest import Rest
from gtd.errors import RepositoryError
from gtd.workflow.model import State

_CHANGES = {"A": "added", "M": "changed", "D": "deleted"}


def corrections(rest: Rest, target: State) -> Iterator[WriteFile]:
    """Yield the files whose text is to be another when the process arrives at `target`."""
    if rest.state.kind == "prompt":
        yield from _without_agents_answers(rest)
    file = rest.chart.files.get(target.name)
    if target.is_review and rest.state.kind != "message" and file and _is_text(rest, file):
        yield from _write(rest, file, guide_for(rest, target, rest.read(file) or ""))


def guide_for(rest: Rest, gate: State, text: str) -> str:
    """Return a guide with no box ticked and, if the gate asks for that, with nothing left out."""
    from gtd.steering import guide, review

    text = review.tick(text, ticked=False)
    if "completeGuide" not in gate.flags:
        return text
    findings = [(next(iter(found.paths), "."), found.text) for found in tested.evidence(rest).findings]
    last = [done for done in rounds.answered_rounds(rest) if done.commit == rest.last_verdict]
    comments, replies = (last[0].comments, last[0].replies) if last else ((), "")
    text = guide.completed(text, findings, comments, replies, _unread(rest))
    if review.parse(text).pointers:
        return text
    message = rest.chart.roles.get("message", "")
    nothing = (
        (message, "the commit message; no file changed")
        if message and rest.exists(message)
        else (".", "no file changed")
    )
    return guide.completed(text, findings, comments, replies, [nothing])


def _without_agents_answers(rest: Rest) -> Iterator[WriteFile]:
    asking = {path for state, path in rest.chart.files.items() if rest.workflow.states[state].asks_questions}
    for path in sorted(asking):
        if rest.writes(path) and _is_text(rest, path):
            from gtd.steering.qa import untick

            earlier = (rest.read_committed(rest.head.tip, other) or "" for other in asking)
            yield from _write(rest, path, untick(rest.read(path) or "", *earlier))


def _is_text(rest: Rest, path: str) -> bool:
    try:
        return rest.read(path) is not None
    except RepositoryError:
        return False  # Its check says why, in a way that gets an agent to mend it.


def _write(rest: Rest, path: str, text: str) -> Iterator[WriteFile]:
    if text != rest.read(path):
        yield WriteFile(path, text, rest.reader.file(path))


def _unread(rest: Rest) -> list[tuple[str, str]]:
    """Return each file of the change that the person has not ticked as it is now, and what to say of it."""
    from gtd.steering.review import parse
    from gtd.steering.writing import shown_path

    reviews = [rounds.round_of(rest, turn) for turn in rest.review_turns]
    read: set[str] = set()
    carried: dict[str, str] = {}
    for review, end in zip(reviews, [*(later.before for later in reviews[1:]), rest.head.tip], strict=False):
        shown, left = (parse(text).pointers for text in rounds.guide_texts(rest, review))
        ticked = {pointer.path for pointer in left if pointer.ticked} - {
            pointer.path for pointer in left if not pointer.ticked
        }
        changed = {shown_path(path) for _, path in (*rest.diff(review.before, end), *rest.changes)}
        read = (read | ticked) - changed
        carried = {pointer.path: pointer.note for pointer in shown if pointer.path not in changed}
    files = {path: status for status, path in (*rest.changes, *rest.diff(rest.process.start, rest.head.tip))}
    files |= {path: status for status, path in rest.diff(rest.review_base, rest.head.tip) if path in files}
    return [
        (path, carried.get(shown_path(path)) or _CHANGES[status])
        for path, status in sorted(files.items())
        if not rest.is_steering(path) and shown_path(path) not in read
    ]
