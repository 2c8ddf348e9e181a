"""Deleting a job, without losing what exists nowhere else."""

import filecmp
import os
import time
from collections.abc import Iterator
from pathlib import Path

from anyio.to_thread import run_sync

import gtd
from gtd_drivers.checks.ignored import Ignored
from gtd_drivers.jobs import worktrees
from gtd_drivers.jobs.files import JobFiles
from gtd_drivers.jobs.locked import LockedJob
from gtd_drivers.jobs.reachability import own_commits
from gtd_drivers.jobs.refs import OWN, JobRefs
from gtd_drivers.jobs.status import JobRecord
from gtd_drivers.system.git import Git

_FORCE = "To remove it all the same, and lose that, add --force."


async def remove(locked: LockedJob, *, force: bool) -> str:
    """Delete a job's worktree, branch and files, and return what to tell the person."""
    await run_sync(locked.require_sole_checkout)
    if not force:
        await run_sync(_require_nothing_lost, locked)
    await worktrees.discard(locked.checkout, locked.checkout.scratch(locked.job.name))
    return await run_sync(_delete, locked)


def _require_nothing_lost(locked: LockedJob) -> None:
    require_merged(locked.checkout.git, locked.job)
    locked.require_clean(_FORCE)
    if nested := [str(path.relative_to(locked.path)) for path in _unsaved_repositories(locked)]:
        lead = "these repositories in its worktree have edits or commits that were never pushed"
        raise gtd.GtdError(f"{lead}:{gtd.rows(nested)}", _FORCE)


def _delete(locked: LockedJob) -> str:
    checkout, job, kept = locked.checkout, locked.job, _keep_ignored_files(locked)
    if locked.git_dir:
        worktrees.drop(checkout, locked.path)
    deletions = (f"delete {prefix}{job.name}" for prefix in (OWN.briefs, OWN.new))
    checkout.git.move_refs("remove the job", f"delete {job.ref} {job.tip}", *deletions)
    JobFiles(checkout, job.name).delete_all()
    return f"Removed. Its branch was at {job.tip[:12]}." + (f" Its ignored files are now in {kept}" if kept else "")


def require_not_running(record: JobRecord) -> None:
    if record.status == "running":
        raise gtd.GtdError("it is running", f"Stop it first. {_FORCE}")


def require_merged(git: Git, job: JobRefs) -> None:
    """Refuse to lose a sketch that has not landed, or a commit that only jobs' branches have."""
    if job.new and job.tip == job.base:
        raise gtd.GtdError("its sketch has not been worked on", _FORCE)
    if own_commits(git, job):
        raise gtd.GtdError("it has commits that are not merged", _FORCE)


def _keep_ignored_files(locked: LockedJob) -> Path | None:
    """Move out the ignored files that someone wrote and the checkout has no copy of, and return where they are."""
    if not locked.git_dir:
        return None
    checkout, ignored = locked.checkout, Ignored(locked.path, locked.git_dir)
    ignored.update(checkout.git.at(locked.path).names("ls-files", "-oiz", "--exclude-standard", "--directory"))
    kept = checkout.folder / "removed" / f"{locked.job.name}~{time.time_ns()}"
    for name in ignored.written:
        file, original = locked.path / name, checkout.root / name
        if not (
            file.is_symlink() or gtd.is_litter(name) or (original.is_file() and filecmp.cmp(file, original, False))
        ):
            (kept / name).parent.mkdir(parents=True, exist_ok=True)
            file.rename(kept / name)
    return kept if kept.exists() else None


def _unsaved_repositories(locked: LockedJob) -> Iterator[Path]:
    """Yield the submodules and other repositories, ignored ones too, whose content is no pending change to gtd."""
    for folder, folders, files in os.walk(locked.path):
        if ".git" in (*folders, *files) and folder != str(locked.path):
            git = locked.checkout.git.at(Path(folder))
            if _has_unsaved_work(git):
                yield git.directory
        folders[:] = [name for name in folders if name != ".git"]


def _has_unsaved_work(git: Git) -> bool:
    try:
        git("rev-parse", "--resolve-git-dir", ".git")
    except gtd.RepositoryError:
        return False  # Tools such as uv leave an empty .git to keep git out of a folder.
    # Tags come with a clone, and a submodule often rests on one.
    elsewhere = ("--remotes", "--tags") if git("remote") else ()
    return bool(git("status", "--porcelain", "-unormal") or git("rev-list", "-1", "--all", "--not", *elsewhere, "--"))
