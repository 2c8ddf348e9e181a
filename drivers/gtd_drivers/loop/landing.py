"""Running the scripts that record a turn, and finding out who can put it right when they fail."""

from collections.abc import Collection, Mapping, Sequence

import anyio

import gtd
from gtd_drivers.events import Landed
from gtd_drivers.loop.context import Context
from gtd_drivers.loop.head import moved_stop
from gtd_drivers.loop.stop import Stop
from gtd_drivers.loop.workspace import run_for
from gtd_drivers.record.capped import Excerpt
from gtd_drivers.record.option_names import SCRIPT_TIMEOUT
from gtd_drivers.record.transcripts import Transcript
from gtd_drivers.system.children import tee


class Rejected(Stop):
    """A validator or a hook turned the pending changes down, saying `output`."""

    def __init__(self, step: str, output: str) -> None:
        super().__init__("refused", output, "Nothing has landed. Put that right, then run again.")
        self.step = step
        self.output = output


async def decide(
    context: Context,
    *,
    variables: Mapping[str, str] | None = None,
    heard: Sequence[gtd.Note] = (),
    authored: Collection[str] = (),
) -> gtd.Landing:
    """Return the landing for what is pending now, carrying all that agents have spent since the last one."""

    def question(engine: gtd.Engine) -> gtd.Landing:
        return engine.land(context.journal.record.spent, heard=heard, authored=authored, variables=variables)

    decided = await context.workspace.ask(question)
    return await context.workspace.ask(question) if await _withhold_secrets(context, decided.position) else decided


async def land(
    context: Context, landing: gtd.Landing, remark: str = "", transcript: Transcript | None = None
) -> gtd.Landing:
    """Carry a landing out, and keep the transcript with it. Once begun, it finishes even if the run is cancelled."""
    with anyio.CancelScope(shield=True):
        output, warnings = await _run(context, landing.scripts)
        if landing.outcome == "nothing":
            return landing
        left = landing.position
        commit = await _new_tip(context, left)
        if transcript and landing.outcome != "rewind":
            transcript.keep_for(commit)
        context.journal.end_turn()
        # A squash reports more than its subject, such as that the next push must be forced.
        notes = f"{remark}\n{output if landing.outcome == 'squash' else warnings}".strip()
        sketch = not left.turns and left.kind == "message"
        turn = left.state, landing.target, landing.outcome, landing.subject, left.changes
        green = landing.run.green if landing.run else None
        context.emit(Landed(*turn, sketch, *landing.usage, notes, commit=commit.id, green=green))
    return landing


async def enter(context: Context, position: gtd.Position, entry: gtd.Entry) -> None:
    """Carry an entry out, which takes in the changes pending at `position`."""
    await _withhold_secrets(context, position)
    with anyio.CancelScope(shield=True):
        _, notes = await _run(context, entry.scripts)
        commit = await _new_tip(context, position)
        turn = position.state, entry.state, "entry", entry.subject, position.changes
        context.emit(Landed(*turn, sketch=True, notes=notes, commit=commit.id))


async def _withhold_secrets(context: Context, position: gtd.Position) -> bool:
    """Refuse a secret in the pending changes; return whether one had only to be masked in a steering file."""
    if not (context.secrets.withholds and position.changes):
        return False
    root, paths = context.workspace.root, [change.path for change in position.changes]
    return await anyio.to_thread.run_sync(context.secrets.withhold, root, paths, position.steering, position.start)


async def _new_tip(context: Context, left: gtd.Position) -> gtd.Commit:
    # With no branch to ask, only the engine knows the tip: HEAD may be at the base of the review window.
    tip = left.branch or (await context.workspace.position()).tip
    commit = await context.workspace.ask(lambda engine: engine.commit(tip))
    if not commit:
        raise moved_stop("the landing")
    return commit


async def _run(context: Context, scripts: gtd.Scripts) -> tuple[str, str]:
    """Return all that the scripts printed, and what of that went to stderr."""
    failure = context.workspace.scratch / "failure"
    failure.unlink(missing_ok=True)
    child = context.workspace.bash(scripts.combined, GTD_FAILURE_FILE=str(failure))._replace(spare_daemons=True)
    output, warnings = Excerpt(), Excerpt()
    stdout = tee(context.log.output, output)
    seconds = context.settings.script_timeout
    status = await run_for(seconds, child, stdout, tee(stdout, warnings))
    if status == 0:
        return output.text, warnings.text
    if status is None:
        hint = f"A hook, a formatter or a signer may be waiting for input. Mend it or raise {SCRIPT_TIMEOUT}."
        raise Stop("error", f"The landing took over {seconds:g} s, and was ended.", hint, context.see_log)
    match step := failure.read_text().strip() if failure.exists() else "":
        case "validate" | "hook":
            raise Rejected(step, output.text)
        case "format":
            hint = "The formatter is at fault, not the file: mend the mode's `format` command, then run again."
            raise Stop("error", output.text, hint)
        case _:
            raise Stop("error", "The landing failed:", output.text, "No work is lost: run again once that is mended.")
