"""Moving a job, wherever its process rests, onto the present tip of its branch of origin."""

import anyio

from gtd_drivers.jobs.refs import OWN, read_brief, write_brief
from gtd_drivers.jobs.replay import LockedJob, replayed
from gtd_drivers.system.children import Child, run_child
from gtd_drivers.system.environment import child_env


async def rebase(held: LockedJob, onto: str | None) -> str:
    """Rebase a job and return what to tell the person; after a failure it is as it was."""
    git, job, target = held.checkout.git, held.job, held.target(onto)
    brief = read_brief(git, job)
    if job.base == target.tip and brief.onto == target.branch:
        return f"It is up to date with {target.branch}."
    hint = "Have `gtd-fleet run` land them first, or undo them."
    held.require_sole_checkout()
    held.require_clean(hint)
    async with replayed(held, held.commits(target.tip), target) as (scratch, _):
        tip = scratch("rev-parse", "--verify", "HEAD")
    held.require_clean(hint)
    rewritten = write_brief(git, brief._replace(onto=target.branch), target.tip)
    held.move(tip, f"rebase onto {target.branch}", f"update {OWN.briefs}{job.name} {rewritten}")
    held.restate(tip)
    with anyio.CancelScope(shield=True):
        await _open_window(held)
    return f"Rebased onto {target.branch}."


async def _open_window(held: LockedJob) -> None:
    if not held.git_dir or held.record.reason != "gate":
        return
    engine = held.checkout.engine(held.path)
    if "reviewWindow" in engine.config().workflow.states[engine.status().position.state].flags:
        # A landing with nothing to do is what opens the window; any other would be an answer.
        landing = engine.land()
        if landing.outcome == "nothing":
            env = child_env(held.checkout.env, held.path, held.git_dir)
            await run_child(Child(["bash"], held.path, env, landing.scripts.combined), lambda _: None)
