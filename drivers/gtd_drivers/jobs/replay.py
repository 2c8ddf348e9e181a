"""Replaying a job's commits on another branch, away from every checkout, for a rebase or a merge."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import NamedTuple

import anyio

import gtd
from gtd_drivers.jobs import worktrees
from gtd_drivers.jobs.hooks import without_hooks
from gtd_drivers.jobs.locked import LockedJob
from gtd_drivers.jobs.status import StatusReader
from gtd_drivers.system.git import HEADS, Git


class Target(NamedTuple):
    """A branch, and the tip that it was seen at."""

    branch: str
    tip: str

    @property
    def ref(self) -> str:
        return HEADS + self.branch


def find_target(locked: LockedJob, onto: str | None) -> Target:
    """Return the branch `onto`, or else the one that the job started from, if no process is under way there."""
    git = locked.checkout.git
    if not (branch := onto or locked.job.onto):
        raise gtd.UsageError("the branch that it started from is not known", "Name one with --onto.")
    if HEADS + branch == locked.job.ref or not git("for-each-ref", "--count=1", HEADS + branch):
        raise gtd.UsageError(f"there is no other branch {branch}", "Name one with --onto.")
    target = Target(branch, git("show-ref", "--verify", "--hash", HEADS + branch))
    StatusReader(locked.checkout).require_no_process(*target)
    return target


@asynccontextmanager
async def replayed(locked: LockedJob, commits: list[str], target: Target) -> AsyncIterator[tuple[Git, Path]]:
    """Yield git in a worktree for the occasion, and its git dir, with HEAD at the commits replayed on the target."""
    checkout, path = locked.checkout, locked.checkout.scratch(locked.job.name)
    await worktrees.discard(checkout, path)
    try:
        git_dir = await anyio.to_thread.run_sync(worktrees.add, checkout, path, "--detach", target.tip)
        async with worktrees.exclusive_use(git_dir):
            await anyio.to_thread.run_sync(_pick, checkout.git.at(path), commits, target)
            yield checkout.git.at(path), git_dir
    finally:
        with anyio.CancelScope(shield=True):
            await worktrees.discard(checkout, path)


def _pick(git: Git, commits: list[str], target: Target) -> None:
    # A turn may be empty, and its message is a stored format, which no hook may touch.
    options = "--ff", "--keep-redundant-commits", "--cleanup=verbatim", "--no-rerere-autoupdate", "--stdin"
    try:
        if commits:
            without_hooks(git)("cherry-pick", *options, stdin="\n".join(commits) + "\n")
    except gtd.RepositoryError as error:
        if conflicts := git.names("diff-files", "--name-only", "--diff-filter=U", "-z"):
            hint = f"Nothing was changed. To resolve that by hand, `git rebase {target.branch}` in the job's worktree."
            raise gtd.GtdError(f"it conflicts with {target.branch} in:{gtd.rows(conflicts)}", hint) from error
        raise
