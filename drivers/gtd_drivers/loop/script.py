"""A script beat: the script runs, and what it leaves in the tree decides where the process goes."""

import gtd
from gtd_drivers.loop import landing
from gtd_drivers.loop.context import Context, moved_stop
from gtd_drivers.loop.stop import Stop
from gtd_drivers.loop.workspace import head_at, run_for

_SIGNALLED = 128


async def run_script(context: Context, beat: gtd.Beat) -> gtd.Landing:
    """Run the script and land its result; one that was cut short lands only if it left word of that."""
    worktree, position, seconds = context.worktree, beat.position, context.settings.script_timeout
    before = worktree.stamps(position.changes)
    status = await run_for(seconds, worktree.bash(beat.content), context.log.output)
    decided = await landing.decide(context)
    if head_at(decided.position) != head_at(position):
        raise moved_stop(f'the script of "{position.state}"')
    if status is not None and 0 <= status <= _SIGNALLED:
        return await landing.land(context, decided)
    fate = f"took over {seconds:g} s (--script-timeout)" if status is None else "was killed"
    if worktree.stamps(decided.position.changes) == before:
        raise Stop("error", f"The script {fate} and left no result, so nothing has landed.", context.see_log)
    return await landing.land(context, decided, f"The script {fate}.")
