"""The rules that a state can ask its landings to keep."""

from collections.abc import Callable

from gtd import steering
from gtd.core import packages
from gtd.core.rendering import holds
from gtd.core.rest import Rest
from gtd.core.rounds import edited_files, has_words, last_round, pending_round
from gtd.core.wording import restore_command, rows
from gtd.errors import Refusal, RepositoryError
from gtd.workflow.model import Flag
from gtd.workflow.patterns import Pattern, lies_in

NOTHING_ACTIONABLE = "NOTHING ACTIONABLE"


def enforce(rest: Rest) -> None:
    """Raise the refusal of the first guard that the pending changes break."""
    if rest.state.kind == "prompt":
        _queue_intact(rest)
    for flag, guard in _GUARDS.items():
        if flag in rest.state.flags:
            try:
                guard(rest)
            except Refusal:
                # Asked last, since a condition needs Jinja and most landings break no guard.
                if flag not in rest.state.guard_conditions or holds(rest, rest.state.guard_conditions[flag]):
                    raise
    if rest.state.kind == "prompt":
        _other_files_valid(rest)


def _queue_intact(rest: Rest) -> None:
    folder = rest.chart.roles.get("queue", "")
    deleted = [path for status, path in rest.changes if status == "D" and lies_in([folder], path)]
    if (
        deleted
        and (package := packages.current(rest))
        and (others := [path for path in deleted if path != package.path])
    ):
        raise Refusal(
            "queue-changed",
            f"packages that have not been built were deleted:{rows(others)}",
            f"Put them back with:\n  {restore_command(rest.head.tip, others, rest.head.tip)}",
            others,
        )


def _other_files_valid(rest: Rest) -> None:
    """Hold a turn that does a later state's work to the format that that state would have checked."""
    states, declared = rest.workflow.states, set(rest.chart.roles.values()) - {rest.file}
    modes = {
        path: mode for state, path in rest.chart.files.items() if path in declared and (mode := states[state].mode)
    }
    for path, mode in modes.items():
        if not (rest.writes(path) and rest.workflow.modes[mode].builtin):
            continue
        try:
            found = _findings(path, mode, rest.read(path))
        except RepositoryError as error:
            found = [error.message]
        if found:
            raise Refusal("invalid-file", f"{path} does not pass its check:{rows(found)}", "Mend these findings.")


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
    edited = edited_files(rest, pending_round(rest))
    if has_words(rest, pending_round(rest)) or not rest.snapshot.worktree.untracked.issuperset(edited):
        return
    from gtd.steering.review import unticked

    text = rest.read(file) or ""
    pointers = unticked(text)
    if edited and not pointers:
        raise Refusal(
            "untracked-at-review",
            f"every box is ticked, but there are new files that may or may not be a comment:{rows(edited)}",
            "To sign off, move them away or have git ignore them. To send them to the agent, `git add` them.",
            edited,
        )
    if pointers and not edited:
        found = [f"{file}:{pointer.line}: {pointer.path}" for pointer in pointers]
        raise Refusal(
            "unfinished-review",
            f"the review has no comment, and boxes that are not ticked:{rows(found + _findings(file, 'review', text))}",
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
            f"open questions have no answer:{rows(found + _findings(file, 'qa', text))}",
            "Tick exactly one option under each. To give your own, write it in place of `_your answer_`.",
            [file],
        )


def _findings(file: str, mode: str, text: str | None) -> list[str]:
    # A mistyped box is the usual reason why an answer or a tick does not count.
    return [f"{file}:{line}: {message}" for line, message in steering.check(mode, text or "")]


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
        spared = filter(None, (*rest.chart.steering, rest.file, review.file, *sorted(settings)))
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
            f"this step must not change code, but these changed:{rows(paths)}",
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
