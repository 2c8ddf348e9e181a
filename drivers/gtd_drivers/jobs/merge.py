"""Bringing a finished job onto its branch of origin: all that can fail comes first, and the branch moves last."""

from collections.abc import Callable, Mapping

from anyio.to_thread import run_sync

import gtd
from gtd_drivers.jobs import worktrees
from gtd_drivers.jobs.commands import JobCommands, job_env
from gtd_drivers.jobs.locked import LockedJob
from gtd_drivers.jobs.reachability import is_finished, own_commits
from gtd_drivers.jobs.refs import read_brief
from gtd_drivers.jobs.replay import Target, find_target, replayed
from gtd_drivers.jobs.status import ABANDONED, UNREVIEWED, JobRecord
from gtd_drivers.loop.settings import Settings
from gtd_drivers.system.git import Git

_LEFT_BEHIND = "The merge would leave them behind. Commit them there, or undo them."


async def merge(
    locked: LockedJob, onto: str | None, settings: Settings, secrets: Mapping[str, str], say: Callable[[str], object]
) -> str:
    """Merge a job and return what to tell the person; after a failure nothing has changed."""
    checkout, job = locked.checkout, locked.job
    require_done(locked.record)
    target = await run_sync(find_target, locked, onto)
    if not (commits := await run_sync(own_commits, checkout.git, job, [target.tip])):
        return f"It has nothing that {target.branch} lacks."
    await run_sync(_require_mergeable, locked)
    command = await run_sync(_test_command, locked)
    async with replayed(locked, commits, target) as (scratch, git_dir):
        if await run_sync(_is_there_already, scratch, job.tip, commits[0], target):
            await run_sync(_follow, locked, target.tip)
            return f"{target.branch} has its changes already."
        with job_env(checkout, job.name) as env:
            commands = JobCommands(checkout, job.name, scratch.directory, git_dir, env, settings, secrets)
            await commands.set_up(untouched=True)
            tip = await _commit_with_hooks(commands, scratch)
            say(f"Testing it on top of {target.branch}.")
            await commands.test(command)
        return await run_sync(_finish, locked, target, tip)


def require_done(record: JobRecord) -> None:
    """Refuse to merge a job whose process has not reached its end."""
    if record.status == "running":
        raise gtd.GtdError("it is running", "Wait until it is done.")
    if record.reason == ABANDONED:
        raise gtd.GtdError("its process ended with no commit, so there is nothing to merge")
    if record.status != "done":
        hint = record.message if record.status == "error" else "`gtd-fleet run` goes on with it."
        raise gtd.Refusal("under-way", f'it is not finished: it rests at "{record.state}"', hint)


def _test_command(locked: LockedJob) -> str:
    """Return the command that the person has set, which the job's own changes have no say in."""
    checkout = locked.checkout
    entered = read_brief(checkout.git, locked.job).variables.get("testCommand")
    # The engine resolves what the job was started with as it does any setting, and the environment still wins.
    env = checkout.env if entered is None else {"GTD_TESTCOMMAND": entered, **checkout.env}
    return gtd.Engine(checkout.root, env, cached=True).chart().vars.get("testCommand", "")


def _require_mergeable(locked: LockedJob) -> None:
    # Asked of the branch itself, since any program may write a status file.
    if not is_finished(locked.checkout.git, locked.job, locked.checkout.engine()):
        raise gtd.GtdError(UNREVIEWED.format(branch=locked.job.branch))
    locked.require_sole_checkout()
    locked.require_clean(_LEFT_BEHIND)


def _is_there_already(scratch: Git, tip: str, first: str, target: Target) -> bool:
    """Whether the commits from `first` to `tip` change something, and changed nothing when they were replayed."""
    return _same_tree(scratch, "HEAD", target.tip) and not _same_tree(scratch, tip, f"{first}^")


def _same_tree(git: Git, first: str, second: str) -> bool:
    return not git("diff-tree", "--name-only", first, second, "--")


async def _commit_with_hooks(commands: JobCommands, git: Git) -> str:
    """Make HEAD's commit again as a person would, and leave the tree exactly as it records."""
    picked = await git.in_thread("rev-parse", "--verify", "HEAD")
    await git.in_thread("reset", "--quiet", "--soft", "HEAD^")
    await commands.run("git commit", ["git", "commit", "-qC", picked, "--allow-empty", "--cleanup=verbatim"])
    await git.in_thread("reset", "--quiet", "--hard")
    await git.in_thread("clean", "--quiet", "--force", "-d")
    return await git.in_thread("rev-parse", "--verify", "HEAD")


def _finish(locked: LockedJob, target: Target, tip: str) -> str:
    """Move both branches, in one call so that no cancellation comes between them."""
    _advance(locked, target, tip)
    _follow(locked, tip)
    return f"Merged into {target.branch}: {locked.checkout.git('rev-list', '-1', '--oneline', tip, '--')}"


def _advance(locked: LockedJob, target: Target, tip: str) -> None:
    """Move the target from the tip that was tested against, along with the worktree that has it checked out."""
    git, reason = locked.checkout.git, f"merge {locked.job.name}"
    move = f"update {target.ref} {tip} {target.tip}"
    if git.commit(target.ref) != target.tip:
        raise gtd.GtdError(f"{target.branch} moved while the suite ran", "Nothing was changed. Merge again.")
    match worktrees.checkouts(locked.checkout, target.ref):
        case []:
            git.move_refs(reason, move)
        case [path]:
            # A trial, since `git merge` writes the files before it finds that the ref cannot move.
            git.move_refs(reason, "start", move, "prepare", "abort")
            careful = "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures"
            try:
                git.at(path).with_env(GIT_REFLOG_ACTION=f"gtd-fleet: {reason}")("merge", "--quiet", *careful, tip)
            except gtd.RepositoryError as error:
                raise gtd.GtdError(f"something is in the way in {path}", error.message) from error
        case several:
            raise gtd.GtdError(f"{target.branch} is checked out in both {several[0]} and {several[1]}")


def _follow(locked: LockedJob, tip: str) -> None:
    """Put the job's branch on the merged commit, so that git itself can tell that it is merged."""
    locked.require_clean("They were made while it was merged, and stay there.")
    locked.move(tip, "merged")
    locked.carry_status_to(tip)
