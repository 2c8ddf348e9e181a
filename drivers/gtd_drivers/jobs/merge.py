"""Bringing a finished job onto its branch of origin: all that can fail comes first, and the branch moves last."""

from collections.abc import Callable

import gtd
from gtd_drivers.jobs import worktrees
from gtd_drivers.jobs.commands import JobCommands
from gtd_drivers.jobs.refs import read_brief
from gtd_drivers.jobs.replay import LockedJob, Target, replayed
from gtd_drivers.loop.settings import Settings
from gtd_drivers.system.git import Git

_LEFT_BEHIND = "The merge would leave them behind. Commit them there, or undo them."


async def merge(held: LockedJob, onto: str | None, settings: Settings, say: Callable[[str], object]) -> str:
    """Merge a job and return what to tell the person; after a failure nothing has changed."""
    git, job, target = held.checkout.git, held.job, held.target(onto)
    if held.record.status != "done":
        hint = "`gtd-fleet run` goes on with it."
        raise gtd.Refusal("under-way", f'it is not finished: it rests at "{held.record.state}"', hint)
    if not (commits := held.commits(target.tip)):
        return f"It has nothing that {target.branch} lacks."
    held.require_sole_checkout()
    held.require_clean(_LEFT_BEHIND)
    command = _test_command(held)
    async with replayed(held, commits, target) as (scratch, git_dir):
        if _same_tree(scratch, "HEAD", target.tip) and not _same_tree(git, job.tip, f"{commits[0]}^"):
            _follow(held, target.tip)
            return f"{target.branch} has its changes already."
        site = JobCommands(held.checkout, job.name, scratch.directory, git_dir, settings)
        await site.set_up()
        tip = await _commit_with_hooks(site, scratch)
        say(f"Testing it on top of {target.branch}.")
        await site.test(command)
        _advance(held, target, tip)
    _follow(held, tip)
    return f"Merged into {target.branch}: {git('rev-list', '-1', '--oneline', tip, '--')}"


def _test_command(held: LockedJob) -> str:
    """Return the command that the person has set, which the job's own changes have no say in."""
    checkout = held.checkout
    entered = read_brief(checkout.git, held.job).variables.get("testCommand")
    if entered is not None and "GTD_TESTCOMMAND" not in checkout.env:
        return entered
    return checkout.engine().status().position.vars.get("testCommand", "")


def _same_tree(git: Git, first: str, second: str) -> bool:
    return not git("diff-tree", "--name-only", first, second, "--")


async def _commit_with_hooks(site: JobCommands, git: Git) -> str:
    """Make HEAD's commit again as a person would, and leave the tree exactly as it records."""
    picked = git("rev-parse", "--verify", "HEAD")
    git("reset", "--quiet", "--soft", "HEAD^")
    await site.run("git commit", ["git", "commit", "-qC", picked, "--allow-empty", "--cleanup=verbatim"])
    git("reset", "--quiet", "--hard")
    git("clean", "--quiet", "--force", "-d")
    return git("rev-parse", "--verify", "HEAD")


def _advance(held: LockedJob, target: Target, tip: str) -> None:
    """Move the target from the tip that was tested against, along with the worktree that has it checked out."""
    git, reason = held.checkout.git, f"merge {held.job.name}"
    move = f"update {target.ref} {tip} {target.tip}"
    if git.commit(target.ref) != target.tip:
        raise gtd.GtdError(f"{target.branch} moved while the suite ran", "Nothing was changed. Merge again.")
    match worktrees.checkouts(held.checkout, target.ref):
        case []:
            git.move_refs(reason, move)
        case [path]:
            # A trial, since `git merge` writes the files before it finds that the ref cannot move.
            git.move_refs(reason, "start", move, "prepare", "abort")
            careful = "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures"
            try:
                Git(path, {**git.env, "GIT_REFLOG_ACTION": f"gtd-fleet: {reason}"})("merge", "--quiet", *careful, tip)
            except gtd.RepositoryError as error:
                raise gtd.GtdError(f"something is in the way in {path}", error.message) from error
        case several:
            raise gtd.GtdError(f"{target.branch} is checked out in both {several[0]} and {several[1]}")


def _follow(held: LockedJob, tip: str) -> None:
    """Put the job's branch on the merged commit, so that git itself can tell that it is merged."""
    held.require_clean("They were made while it was merged, and stay there.")
    held.move(tip, "merged")
    held.restate(tip)
