"""Moving a job, wherever its process rests, onto the present tip of its branch of origin."""

import anyio
from anyio.to_thread import run_sync

import gtd
from gtd_drivers.jobs.locked import LockedJob
from gtd_drivers.jobs.reachability import own_commits
from gtd_drivers.jobs.refs import OWN, Brief, read_brief, write_brief
from gtd_drivers.jobs.replay import Target, find_target, replayed
from gtd_drivers.system.git import Git

_LAND_FIRST = "Have `gtd-fleet run` land them first, or undo them."


async def rebase(locked: LockedJob, onto: str | None) -> str:
    """Rebase a job and return what to tell the person; after a failure it is as it was."""
    git, job = locked.checkout.git, locked.job
    target, brief = await run_sync(find_target, locked, onto), await run_sync(read_brief, git, job)
    if job.base == target.tip and brief.onto == target.branch:
        return f"It is up to date with {target.branch}."
    await run_sync(locked.require_sole_checkout)
    await run_sync(locked.require_clean, _LAND_FIRST)
    async with replayed(locked, await run_sync(own_commits, git, job, [target.tip]), target) as (scratch, _):
        await run_sync(_move, locked, scratch, brief, target)
    with anyio.CancelScope(shield=True):
        if scripts := await run_sync(_window_scripts, locked):
            await locked.run_script(scripts)
    return f"Rebased onto {target.branch}."


def _move(locked: LockedJob, scratch: Git, brief: Brief, target: Target) -> None:
    tip = scratch("rev-parse", "--verify", "HEAD")
    locked.require_clean(_LAND_FIRST)
    rewritten = write_brief(locked.checkout.git, brief._replace(onto=target.branch), target.tip)
    locked.move(tip, f"rebase onto {target.branch}", f"update {OWN.briefs}{locked.job.name} {rewritten}")
    locked.carry_status_to(tip)


def _window_scripts(locked: LockedJob) -> gtd.Scripts | None:
    """Return the scripts that open the review window again, if the job rests in one."""
    if not locked.git_dir or locked.record.reason != "gate":
        return None
    engine = locked.checkout.engine(locked.path)
    if "reviewWindow" not in engine.config().workflow.states[engine.position().state].flags:
        return None
    # A landing with nothing to do is what opens the window; any other would be an answer.
    landing = engine.land()
    return landing.scripts if landing.outcome == "nothing" else None
