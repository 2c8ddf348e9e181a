"""A job that a command has to itself, to move its branch or delete it."""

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
from gtd_drivers.jobs.refs import JobRefs, read_job
from gtd_drivers.jobs.status import JobRecord, StatusReader
from gtd_drivers.system.children import Child, Tail, run_child
from gtd_drivers.system.environment import child_env


class LockedJob(NamedTuple):
    """A job that nothing else can move; `git_dir` is None if it has no worktree."""

    checkout: Checkout
    job: JobRefs
    record: JobRecord
    git_dir: Path | None

    @property
    def path(self) -> Path:
        return self.checkout.worktree(self.job.name)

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

    async def run_script(self, scripts: gtd.Scripts) -> str:
        """Run a script of the engine's in the worktree, and return what it printed."""
        assert self.git_dir
        env, output = child_env(self.checkout.env, self.path, self.git_dir), Tail()
        with anyio.CancelScope(shield=True):
            if await run_child(Child(["bash"], self.path, env, scripts.combined), output):
                raise gtd.RepositoryError(output.text)
        return output.text

    def renew_status(self) -> None:
        """Write the status file afresh, after a script has moved the branch."""
        record = StatusReader(self.checkout).at_rest(read_job(self.checkout.git, self.job.name))
        JobFiles(self.checkout, self.job.name).write("status", **record._asdict())

    def carry_status_to(self, tip: str) -> None:
        """Keep the status file valid at the branch's new tip, as it holds what only a run knew."""
        JobFiles(self.checkout, self.job.name).write("status", **self.record._replace(tip=tip)._asdict())


@asynccontextmanager
async def locked_job(checkout: Checkout, name: str, say: Callable[[str], object]) -> AsyncIterator[LockedJob]:
    """Have a job to oneself, from the end of the beat that it may be in."""
    async with borrowed(checkout, name, lambda: say("Waiting for its beat to end.")):
        job = await anyio.to_thread.run_sync(read_job, checkout.git, name)
        git_dir = await worktrees.recover(checkout, checkout.worktree(name), say)
        async with worktrees.exclusive_use(git_dir):
            yield LockedJob(checkout, job, await anyio.to_thread.run_sync(StatusReader(checkout).at_rest, job), git_dir)
