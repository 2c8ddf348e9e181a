"""A script beat: the script runs, and what it leaves in the tree decides where the process goes."""

import gtd
from gtd_drivers.events import Said
from gtd_drivers.loop import landing
from gtd_drivers.loop.context import Context, require_own_config
from gtd_drivers.loop.head import head_at, moved_stop
from gtd_drivers.loop.stop import Stop
from gtd_drivers.loop.workspace import run_for
from gtd_drivers.record.capped import shortened
from gtd_drivers.record.option_names import SCRIPT_TIMEOUT

_SIGNALLED = 128
_SHOWN_CHARACTERS = 2000


async def run_script(context: Context, beat: gtd.Beat) -> gtd.Landing:
    """Run the script and land its result; one that failed or was cut short lands only if it left word of that."""
    workspace, position, seconds = context.workspace, beat.position, context.settings.script_timeout
    transcript = context.take_up_turn(position)
    before = workspace.stamps(position.changes)
    # The tests are an agent's code, and must not rewrite how they are judged.
    config = await workspace.ask(gtd.Engine.config)
    with context.journal.working(config.files), context.log.excerpt() as output:
        status = await run_for(seconds, workspace.bash(beat.content), context.log.output)
    transcript.add(Said(output.text))
    require_own_config(context.journal, workspace.root)
    decided = await landing.decide(context)
    if head_at(decided.position) != head_at(position):
        raise moved_stop("a script")
    ran_to_its_end = status is not None and 0 <= status <= _SIGNALLED
    if status is None:
        fate = f"took over {seconds:g} s ({SCRIPT_TIMEOUT})"
    else:
        fate = f"exited with status {status}" if ran_to_its_end else "was killed"
    if status != 0 and workspace.stamps(decided.position.changes) == before:
        lead = f'The script "{position.label or position.state}" {fate} and changed nothing, so nothing has landed.'
        raise Stop("error", lead, shortened(output.text, _SHOWN_CHARACTERS), context.see_log)
    return await landing.land(context, decided, "" if ran_to_its_end else f"The script {fate}.", transcript)
