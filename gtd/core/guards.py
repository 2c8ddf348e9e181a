"""The rules that a state can ask its landings to keep."""

from collections.abc import Callable

from gtd import steering
from gtd.core.rest import Rest
from gtd.core.rounds import Round, has_comment, last_round
from gtd.core.wording import restore_command, rows
from gtd.errors import Refusal
from gtd.workflow.model import Flag
from gtd.workflow.patterns import Pattern

NOTHING_ACTIONABLE = "NOTHING ACTIONABLE"


def enforce(rest: Rest) -> None:
    """Raise the refusal of the first guard that the pending changes break."""
    for flag, guard in _GUARDS.items():
        if flag in rest.state.flags:
            guard(rest)


def _sign_off(rest: Rest) -> None:
    if rest.state.mode != "review" or not (file := rest.file):
        return
    if rest.deletes(file):
        raise Refusal(
            "unfinished-review",
            f"{file} was deleted, which is no verdict",
            f"Bring it back with `{restore_command(rest.head.tip, [file], rest.head.id)}`, "
            "then tick every box to sign off, or write a comment.",
            [file],
        )
    if has_comment(rest, Round(rest.head.tip, file, rest.changes), rest.read):
        return
    from gtd.steering.review import unticked

    text = rest.read(file) or ""
    if pointers := unticked(text):
        found = [f"{file}:{pointer.line}: {pointer.path}" for pointer in pointers]
        raise Refusal(
            "unfinished-review",
            f"the review has no comment, and boxes that are not ticked:{rows(found + _findings(rest, text))}",
            "Tick every box to sign off, or write a comment to ask for a change.",
            [file],
        )


def _answers(rest: Rest) -> None:
    if rest.state.mode != "qa" or not (file := rest.file):
        return
    from gtd.steering.qa import unanswered

    text = rest.read(file) or ""
    if questions := unanswered(text):
        found = [
            f"{file}:{question.line}: {question.title}"
            + ("" if question.options else " (it has no options: move it to Answered Questions, or delete it)")
            for question in questions
        ]
        raise Refusal(
            "unanswered-questions",
            f"open questions have no answer:{rows(found + _findings(rest, text))}",
            "Tick exactly one option under each. To give your own, write it in place of `_your answer_`.",
            [file],
        )


def _findings(rest: Rest, text: str) -> list[str]:
    # A mistyped box is the usual reason why an answer or a tick does not count.
    return [f"{rest.file}:{line}: {message}" for line, message in steering.check(rest.state.mode or "", text)]


def _progress(rest: Rest) -> None:
    if not (file := rest.file) or not rest.deletes(file) or rest.code(rest.changes, file):
        return
    if not (rest.read_committed(rest.head.tip, file) or "").lstrip().startswith(NOTHING_ACTIONABLE):
        raise Refusal(
            "no-progress",
            f"{file} was deleted, but nothing that it asks for was done",
            "Put the file back, or do the work that it describes.",
            [file],
        )


def _reverted(rest: Rest) -> None:
    if not (turn := rest.review_turn) or not (review := last_round(rest)):
        raise Refusal(
            "not-reverted",
            f'"{rest.state.name}" reverts a review round, and this process has had none',
            "End it with `gtd abandon`.",
        )
    # Reverting an ignore rule would have the next turn commit what it hid.
    settings = {path for _, path in review.changes if path in rest.config_files or f"/{path}".endswith("/.gitignore")}
    if not (edited := set(rest.code(review.changes, rest.file)) - {review.file, *settings}):
        return
    if paths := [path for _, path in rest.reader.differences(review.before) if path in edited]:
        spared = filter(None, (rest.chart.state_dir, rest.file, review.file, *sorted(settings)))
        raise Refusal(
            "not-reverted",
            f"the review's edits are still in the tree:{rows(paths)}",
            f"They are kept in commit {turn.commit.id[:7]}. Take them out of the tree with:\n"
            f"  {restore_command(review.before, paths, turn.commit.id, *spared)}",
            paths,
        )


def _code_untouched(rest: Rest) -> None:
    named = {Pattern.parse(edge.pattern).literal for edge in rest.edges}
    if paths := [path for path in rest.code(rest.changes, rest.file) if path not in named]:
        raise Refusal(
            "code-changed",
            f'"{rest.state.name}" must not change code, but these changed:{rows(paths)}',
            "Undo those changes, or set them aside until the process has moved on.",
            paths,
        )


def _followed_up(rest: Rest) -> None:
    if not (review := last_round(rest)) or not (edited := rest.code(review.changes, review.file)):
        return
    if not any(path == rest.file and status != "D" for status, path in rest.changes):
        raise Refusal(
            "no-follow-up",
            f"the reviewer edited code, which cannot be signed off untested:{rows(edited)}",
            f"Write what those edits ask for to {rest.file}.",
            [rest.file] if rest.file else [],
        )


_GUARDS: dict[Flag, Callable[[Rest], None]] = {
    "reviewWindow": _sign_off,
    "answerGate": _answers,
    "requireProgress": _progress,
    "requireRevert": _reverted,
    "forbidCodeChange": _code_untouched,
    "requireFollowUp": _followed_up,
}
