"""Which of a job's commits other branches hold, and whether the rest are finished work."""

from collections.abc import Iterable, Sequence

import gtd
from gtd_drivers.jobs.refs import JobRefs
from gtd_drivers.system.git import Git

OTHER_BRANCHES = ("--exclude=gtd/*", "--branches")
"""Every branch that is no job's, as git spells that among revisions."""


def own_commits(git: Git, job: JobRefs, elsewhere: Sequence[str] = OTHER_BRANCHES) -> list[str]:
    """Return the commits made since the job's start that these revisions lack, oldest first."""
    start = [job.base] if job.base else []
    return git("rev-list", "--reverse", "--topo-order", job.tip, "--not", *start, *elsewhere, "--").split()


def unmerged_tips(git: Git, tips: Iterable[str]) -> set[str]:
    """Return those of the commits that only jobs' branches hold."""
    tips = set(tips)
    return tips.intersection(git("rev-list", "--stdin", "--not", *OTHER_BRANCHES, "--", stdin="\n".join(tips)).split())


def has_been(git: Git, ref: str, commit: str) -> bool:
    """Whether a ref has ever pointed at the commit, as far as its log goes back."""
    return commit in git("rev-list", "--walk-reflogs", ref, "--").split()


def is_finished(git: Git, job: JobRefs, engine: "gtd.Engine") -> bool:
    """Whether the job's process reached its end, which an amended, reset or abandoned one did not."""
    unmerged = own_commits(git, job)
    if not (commits := unmerged or (own_commits(git, job, ()) if job.base else [job.tip])):
        return False
    made, config = list(filter(None, map(engine.commit, commits))), engine.config()
    if any(_is_last_turn(commit, config) for commit in made):
        return True
    # Each squash names the last turn of its process, which may be another one's that was amended or reset to.
    last_turns = set(filter(None, map(gtd.squashed_tip, made)))
    if not unmerged:
        return bool(git.commit(job.ref)) and any(has_been(git, job.ref, turn) for turn in last_turns)
    base = engine.commit(job.base) if job.base else None
    return bool(last_turns - {base and gtd.squashed_tip(base)})


def _is_last_turn(commit: "gtd.Commit", config: "gtd.Config") -> bool:
    """Whether this turn ends a workflow that has no squash. `gtd abandon` writes its like, but along no edge."""
    workflow, turn = config.workflow, gtd.parse_turn(commit, None)
    if not (turn and turn.source != turn.target == workflow.initial and (source := workflow.states.get(turn.source))):
        return False
    return any(edge.target == workflow.initial for edge in source.edges)
