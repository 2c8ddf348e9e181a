"""Starting a process at a chosen state, and taking up one that was interrupted."""

from collections.abc import Mapping

from gtd.core import hazards, plan, steps, turns
from gtd.core.plan import Built, Plan
from gtd.core.rest import Rest
from gtd.core.usage import require_one_line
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
            f'a process is already under way, at "{rest.process.state}"',
            "Finish it, or end it with `gtd abandon | bash`.",
        )
    hazards.require_no_secret(rest, rest.changes)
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
    subject = turns.subject(HUMAN, state.name, state.name)
    required = (
        *steps.prepare(rest),
        plan.BuildTree(process.tip.tree),
        plan.BuildCommit(process.tip.id, (turns.message(subject, [(turns.RESUME, process.above[-1].parents[0])]),)),
        steps.move_branch(rest, ("gtd: resume",), Built.COMMIT),
        plan.Say(
            f'resumed at "{state.name}"', "\nThe commits that interrupted the process will be part of its squash."
        ),
    )
    return Plan(required, () if rest.changes else steps.window_after(rest, state.name, subject, rest.review_base))


def _review_base(rest: Rest, state: State) -> str | None:
    if state.review_base is None:
        return None
    commitish = rest.render_setting(state.review_base, state).strip()
    base = rest.reader.resolve(commitish) if commitish else None
    if not commitish:
        problem = f'"{state.name}" needs a commit to review from, and its reviewBase is blank'
    elif base is None:
        problem = f'the review base "{commitish}" is no commit'
    elif base == rest.head.tip:
        problem = f'the review base "{commitish}" is HEAD, which leaves nothing to review'
    elif not rest.reader.is_ancestor(base, rest.head.tip):
        problem = f'the review base "{commitish}" is not an ancestor of HEAD'
    else:
        return base
    example = '--var reviewBase="$(git merge-base main HEAD)"'
    raise Refusal("bad-review-base", problem, f"Name the commit that the change starts from, as in {example}.")
