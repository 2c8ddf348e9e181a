"""Moving a job, wherever its process rests, onto the present tip of its branch of origin."""

from gtd_drivers.jobs.locked import LockedJob
from gtd_drivers.jobs.reachability import own_commits
from gtd_drivers.jobs.refs import OWN, read_brief, write_brief
from gtd_drivers.jobs.replay import find_target, replayed


async def rebase(locked: LockedJob, onto: str | None) -> str:
    """Rebase a job and return what to tell the person; after a failure it is as it was."""
    git, job, target = locked.checkout.git, locked.job, find_target(locked, onto)
    brief = read_brief(git, job)
    if job.base == target.tip and brief.onto == target.branch:
        return f"It is up to date with {target.branch}."
    hint = "Have `gtd-fleet run` land them first, or undo them."
    locked.require_sole_checkout()
    locked.require_clean(hint)
    async with replayed(locked, own_commits(git, job, [target.tip]), target) as (scratch, _):
        tip = scratch("rev-parse", "--verify", "HEAD")
    locked.require_clean(hint)
    rewritten = write_brief(git, brief._replace(onto=target.branch), target.tip)
    locked.move(tip, f"rebase onto {target.branch}", f"update {OWN.briefs}{job.name} {rewritten}")
    locked.carry_status_to(tip)
    await _open_window(locked)
    return f"Rebased onto {target.branch}."


async def _open_window(locked: LockedJob) -> None:
    if not locked.git_dir or locked.record.reason != "gate":
        return
    engine = locked.checkout.engine(locked.path)
    if "reviewWindow" in engine.config().workflow.states[engine.position().state].flags:
        # A landing with nothing to do is what opens the window; any other would be an answer.
        landing = engine.land()
        if landing.outcome == "nothing":
            await locked.run_script(landing.scripts)
