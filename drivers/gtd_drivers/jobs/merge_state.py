"""Whether finished jobs are merged, could be, or conflict with the branch that they started from."""

from collections.abc import Sequence
from typing import Literal

import gtd
from gtd_drivers.jobs.checkout import Checkout
from gtd_drivers.jobs.files import JobFiles
from gtd_drivers.jobs.reachability import unmerged_tips
from gtd_drivers.jobs.refs import JobRefs
from gtd_drivers.system.git import HEADS

MergeState = Literal["merged", "unmerged", "conflicting"]


def merge_states(checkout: Checkout, jobs: Sequence[JobRefs]) -> dict[str, MergeState]:
    """Return the state of each of these finished jobs that has made a commit."""
    if not (jobs := [job for job in jobs if job.tip != job.base]):
        return {}
    git = checkout.git
    unmerged = unmerged_tips(git, (job.tip for job in jobs))
    targets = {
        branch: git.commit(HEADS + branch) for branch in {job.onto for job in jobs if job.tip in unmerged} if branch
    }
    return {
        job.name: _against(checkout, job, targets.get(job.onto or "")) if job.tip in unmerged else "merged"
        for job in jobs
    }


def _against(checkout: Checkout, job: JobRefs, target: str | None) -> MergeState:
    if not target or target == job.base:
        return "unmerged"
    # Status is polled, so each pair of commits is tried once.
    files, pair = JobFiles(checkout, job.name), [job.tip, target]
    if (tried := files.read("merge") or {}).get("commits") != pair:
        tried = {"commits": pair, "conflicts": _conflicts(checkout, job.tip, target)}
        files.write("merge", **tried)
    return "conflicting" if tried.get("conflicts") else "unmerged"


def _conflicts(checkout: Checkout, tip: str, target: str) -> bool:
    options = "--write-tree", "--name-only", "--no-messages", "--allow-unrelated-histories"
    try:
        # The merged tree, and below it any files that conflict.
        return "\n" in (checkout.git.find("merge-tree", *options, target, tip) or "")
    except gtd.RepositoryError as error:
        if "usage: git merge-tree" not in error.message:
            raise
        return False  # Before 2.38, git cannot try a merge without a worktree.
