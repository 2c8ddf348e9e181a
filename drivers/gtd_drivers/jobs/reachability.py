"""Which of a job's commits other branches hold, and whether the rest are finished work."""

import re
from collections.abc import Iterable, Sequence

import gtd
from gtd_drivers.jobs.refs import JobRefs
from gtd_drivers.system.git import Git

OTHER_BRANCHES = ("--exclude=gtd/*", "--branches")
"""Every branch that is no job's, as git spells that among revisions."""
_TURN = re.compile(r"gtd\(.+?\): (\S+) → (\S+)")
_SQUASH = re.compile(r"^Gtd-History: (\S+)", re.MULTILINE)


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


def is_finished(git: Git, job: JobRefs, config: "gtd.Config") -> bool:
    """Whether the job's process reached its end, which an amended, reset or abandoned one did not."""
    unmerged = own_commits(git, job)
    if not (commits := unmerged or (own_commits(git, job, ()) if job.base else [job.tip])):
        return False
    messages = _messages(git, commits)
    if any(_is_last_turn(message.partition("\n")[0], config) for message in messages):
        return True
    # Each squash names the last turn of its process, which may be another one's that was amended or reset to.
    last_turns = set(_SQUASH.findall("\n".join(messages)))
    if not unmerged:
        return bool(git.commit(job.ref)) and any(has_been(git, job.ref, turn) for turn in last_turns)
    return bool(last_turns.difference(_SQUASH.findall(_messages(git, [job.base])[0]) if job.base else ()))


def _messages(git: Git, commits: Sequence[str]) -> list[str]:
    listed = git("rev-list", "--no-walk", "--no-commit-header", "--format=%x00%B", "--stdin", stdin="\n".join(commits))
    return listed.split("\0")[1:]


def _is_last_turn(subject: str, config: "gtd.Config") -> bool:
    """Whether this turn ends a workflow that has no squash. `gtd abandon` writes its like, but along no edge."""
    workflow, turn = config.workflow, _TURN.fullmatch(subject)
    if not (turn and turn[2] == workflow.initial and (source := workflow.states.get(turn[1]))):
        return False
    return any(edge.target == workflow.initial for edge in source.edges)
