"""Replaying a job's commits on another branch, away from every checkout, for a rebase or a merge."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import NamedTuple

import anyio

import gtd
from gtd_drivers.jobs import shared_config, worktrees
from gtd_drivers.jobs.checkout import Checkout
from gtd_drivers.jobs.files import JobFiles
from gtd_drivers.jobs.locks import borrowed
from gtd_drivers.jobs.refs import Job, read_brief, read_job
from gtd_drivers.jobs.status import JobRecord, StatusReader
from gtd_drivers.system.git import HEADS, Git


class Target(NamedTuple):
    """A branch, and the tip that it was seen at."""

    branch: str
    tip: str

    @property
    def ref(self) -> str:
        return HEADS + self.branch


class LockedJob(NamedTuple):
    """A job that nothing else can move; `git_dir` is None if it has no worktree."""

    checkout: Checkout
    job: Job
    record: JobRecord
    git_dir: Path | None

    @property
    def path(self) -> Path:
        return self.checkout.worktree(self.job.name)

    def target(self, onto: str | None) -> Target:
        """Return the branch `onto`, or else the one that the job started from, if no process is under way there."""
        git = self.checkout.git
        if not (branch := onto or read_brief(git, self.job).onto):
            raise gtd.UsageError("the branch that it started from is not known", "Name one with --onto.")
        if HEADS + branch == self.job.ref or not git("for-each-ref", "--count=1", HEADS + branch):
            raise gtd.UsageError(f"there is no other branch {branch}", "Name one with --onto.")
        target = Target(branch, git("show-ref", "--verify", "--hash", HEADS + branch))
        StatusReader(self.checkout).require_no_process(*target)
        return target

    def commits(self, *elsewhere: str) -> list[str]:
        """Return the job's own commits that these revisions lack, oldest first."""
        others = (*filter(None, [self.job.base]), *elsewhere)
        return self.checkout.git("rev-list", "--reverse", "--topo-order", self.job.tip, "--not", *others, "--").split()

    def require_sole_checkout(self) -> None:
        if others := [path for path in worktrees.checkouts(self.checkout, self.job.ref) if path != self.path]:
            raise gtd.GtdError(f"{self.job.branch} is checked out in {others[0]}", "Switch away from it there first.")

    def require_clean(self, hint: str) -> None:
        """Refuse if the worktree holds anything that the branch does not."""
        if self.git_dir:
            position = worktrees.position_of(self.checkout.engine(self.path), self.job)
            if paths := [change.path for change in position.changes]:
                raise gtd.GtdError(f"{self.path} has uncommitted edits:{gtd.rows(paths)}", hint)

    def move(self, tip: str, reason: str, *more: str) -> None:
        """Move the branch, with any more refs, and bring its clean worktree along."""
        checkout, job = self.checkout, self.job
        moves = f"update {job.ref} {tip} {job.tip}", *more
        if not self.git_dir:
            checkout.git.move_refs(reason, *moves)
            return
        git = checkout.git.at(self.path)
        shared_config.reveal(checkout, self.path, self.git_dir)
        with worktrees.unfinished(self.git_dir):
            # This leaves a review window, whose refs the next landing clears.
            git("symbolic-ref", "-m", f"gtd-fleet: {reason}", "HEAD", job.ref)
            git("reset", "--quiet", "--refresh", job.tip, "--", ":/")
            git("read-tree", "-m", "-u", job.tip, tip)
            git.move_refs(reason, *moves)
        shared_config.apply(checkout, self.path, self.git_dir)

    def restate(self, tip: str) -> None:
        """Carry the status over to the branch's new tip, with what only a driver knew."""
        JobFiles(self.checkout, self.job.name).write("status", **self.record._replace(tip=tip)._asdict())


@asynccontextmanager
async def locked_job(checkout: Checkout, name: str, say: Callable[[str], object]) -> AsyncIterator[LockedJob]:
    """Have a job to oneself, from the end of the beat that it may be in."""
    async with borrowed(checkout, name, lambda: say("Waiting for its beat to end.")):
        job = read_job(checkout.git, name)
        git_dir = await worktrees.recover(checkout, checkout.worktree(name), say)
        async with worktrees.vacated(git_dir):
            yield LockedJob(checkout, job, StatusReader(checkout).at_rest(job), git_dir)


@asynccontextmanager
async def replayed(held: LockedJob, commits: list[str], target: Target) -> AsyncIterator[tuple[Git, Path]]:
    """Yield git in a worktree for the occasion, and its git dir, with HEAD at the commits replayed on the target."""
    checkout, path = held.checkout, held.checkout.scratch(held.job.name)
    await worktrees.discard(checkout, path)
    try:
        git_dir = await anyio.to_thread.run_sync(worktrees.add, checkout, path, "--detach", target.tip)
        async with worktrees.vacated(git_dir):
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
            git("-c", "core.hooksPath=/dev/null", "cherry-pick", *options, stdin="\n".join(commits) + "\n")
    except gtd.RepositoryError as error:
        if conflicts := git.names("diff-files", "--name-only", "--diff-filter=U", "-z"):
            hint = f"Nothing was changed. To resolve that by hand, `git rebase {target.branch}` in the job's worktree."
            raise gtd.GtdError(f"it conflicts with {target.branch} in:{gtd.rows(conflicts)}", hint) from error
        raise
