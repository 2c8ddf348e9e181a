"""Starting a process at a chosen state, and taking up one that was interrupted."""

import re
from collections.abc import Iterator, Mapping

from gtd.core import hazards, plan, steps, turns
from gtd.core.plan import Built, Plan, Step
from gtd.core.rest import Rest
from gtd.core.usage import require_one_line
from gtd.core.values import Change
from gtd.core.wording import rows
from gtd.errors import Refusal, UsageError
from gtd.workflow.model import HUMAN, State, Workflow


def check_arguments(workflow: Workflow, name: str, variables: Mapping[str, str]) -> State:
    """Return the state to enter, if it and the vars are the workflow's."""
    enterable = [state.name for state in workflow.states.values() if state.kind != "commit"]
    if name not in enterable:
        raise UsageError(f'"{name}" is not an enterable state', "These are:\n  " + "\n  ".join(enterable))
    check_vars(workflow, variables)
    return workflow.states[name]


def check_vars(workflow: Workflow, variables: Mapping[str, str]) -> None:
    """Raise unless these vars can be fixed for a process."""
    for variable, value in variables.items():
        if variable not in workflow.vars:
            raise UsageError(f'no var "{variable}" is declared', f"Declared: {', '.join(workflow.vars) or 'none'}")
        require_one_line(f"{variable}={value}", f"the value of {variable}")


def plan_entry(rest: Rest, state: State, variables: Mapping[str, str]) -> Plan:
    """Commit what is pending as the first turn of a process; `rest` has the vars applied."""
    hazards.require_committable(rest)
    if rest.under_way:
        raise Refusal(
            "under-way",
            "a process is already under way",
            "Finish it, or end it with `gtd abandon | bash`.",
        )
    hazards.require_storable(rest, rest.changes)
    base = _review_base(rest, state)
    trailers = list(turns.var_trailers(variables))
    subject = turns.subject(HUMAN, state.name, state.name)
    message = turns.message(subject, [(turns.REVIEW_BASE, base), *trailers] if base else trailers)
    commit = steps.commit_all(rest, subject, message, pre_commit=bool(rest.code(rest.changes, rest.sketch_file)))
    return Plan(
        (*steps.prepare(rest), *commit, plan.Say(subject, rows(rest.changes))),
        steps.window_after(rest, state.name, subject, base or rest.head.tip),
    )


def plan_resume(rest: Rest) -> Plan:
    """Add the empty turn below which ordinary commits count as part of the process."""
    hazards.require_settled_git(rest)
    process, state = rest.process, rest.state
    if not process.above:
        raise Refusal("cannot-resume", "no process is interrupted, so there is nothing to resume")
    if merge := next((commit for commit in process.above if len(commit.parents) > 1), None):
        raise Refusal(
            "cannot-resume",
            f"{merge.id[:7]} is a merge, and the squash would make the merged commits part of this change",
            f"Put the process on top of them instead:\n  git rebase {merge.parents[1]}",
        )
    subject, last_turn = turns.subject(HUMAN, state.name, state.name), process.above[-1].parents[0]
    answer = _committed_answer(rest, last_turn)
    taken = f"\nWhat they changed here is your answer, and is pending again:{rows(answer)}" if answer else ""
    required = (
        *_onto_branch(rest),
        plan.BuildTree(process.tip.tree),
        *([plan.ResetPaths(last_turn, tuple(path for _, path in answer))] if answer else []),
        plan.BuildCommit(process.tip.id, (turns.message(subject, [(turns.RESUME, last_turn)]),)),
        steps.move_branch(rest, ("gtd: resume",), Built.COMMIT),
        plan.Say("resumed the process", f"\nThe commits that interrupted it are now part of it.{taken}"),
    )
    if rest.changes or answer:
        return Plan(required)
    return Plan(required, steps.window_after(rest, state.name, subject, rest.review_base))


def _onto_branch(rest: Rest) -> Iterator[Step]:
    head = rest.head
    if head.shown and head.branch:
        yield plan.ExpectHead(head)
        yield plan.LeaveWindow(head.shown, head.branch)
    else:
        yield from steps.prepare(rest)


def _committed_answer(rest: Rest, last_turn: str) -> tuple[Change, ...]:
    """Return what the ordinary commits say to a gate. The resuming turn leaves it out, so that it is pending."""
    state = rest.state
    if state.kind != "message":
        return ()
    changes = rest.diff(last_turn, rest.head.tip)
    # Code answers a review, and a gate that only an edit gets past. Elsewhere it may have nothing to do with the gate.
    if state.is_review or not (state.asks_questions or any(edge.needs_no_change for edge in rest.edges)):
        return changes
    code = set(rest.code(changes, rest.file))
    return tuple(change for change in changes if change.path not in code)


def _review_base(rest: Rest, state: State) -> str | None:
    if state.review_base is None:
        return None
    if not (wanted := rest.render_setting(state.review_base, state).strip()):
        raise _bad_base("a review needs a commit to start from, and reviewBase is blank")
    base: str | None = rest.head.tip
    # As in `git diff main...HEAD`, the change starts where the branches parted, however far `main` has moved since.
    for name in filter(None, re.split(r"\.\.\.?", wanted)):
        if not (commit := rest.reader.resolve(name)):
            raise _bad_base(f'the review base "{name}" is no commit')
        base = base and rest.reader.merge_base(commit, base)
    if base is None:
        raise _bad_base(f'the review base "{wanted}" is not an ancestor of HEAD, and shares no history with it')
    if base == rest.head.tip:
        raise _bad_base(f'the review base "{wanted}" is HEAD, or has all of it, which leaves nothing to review')
    return base


def _bad_base(problem: str) -> Refusal:
    hint = "Name the branch or commit that the change starts from, as in --var reviewBase=main."
    return Refusal("bad-review-base", problem, hint)
