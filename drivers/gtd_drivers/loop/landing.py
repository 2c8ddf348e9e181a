"""Running the scripts that record a turn, and finding out who can put it right when they fail."""

import anyio

import gtd
from gtd_drivers.events import Landed
from gtd_drivers.loop.context import Context, steering_paths
from gtd_drivers.loop.stop import Stop
from gtd_drivers.loop.workspace import run_for
from gtd_drivers.system.children import Tail, tee

_KEPT_BYTES = 8192


class Rejected(Stop):
    """A validator or a hook turned the pending changes down, saying `output`."""

    def __init__(self, step: str, output: str) -> None:
        super().__init__("refused", output, "Nothing has landed. Put that right, then run again.")
        self.step = step
        self.output = output


class _Excerpt:
    """A sink that keeps the start of the output, which says what to do, and its end, which says what went wrong."""

    def __init__(self) -> None:
        self._start = b""
        self._end = Tail(_KEPT_BYTES)
        self._size = 0

    def __call__(self, chunk: bytes) -> None:
        room = _KEPT_BYTES - len(self._start)
        self._start += chunk[:room]
        self._end(chunk[room:])
        self._size += len(chunk)

    @property
    def text(self) -> str:
        gap = "\n[…]\n" if self._size > 2 * _KEPT_BYTES else ""
        return f"{self._start.decode(errors='replace')}{gap}{self._end.text}".strip()


async def decide(context: Context) -> gtd.Landing:
    """Return the landing for what is pending now, carrying all that agents have spent since the last one."""
    if context.secrets.variables:
        await _withhold_secrets(context, await context.worktree.position())
    spent = context.journal.notes.spent
    return await context.worktree.ask(lambda engine: engine.land(spent))


async def land(context: Context, landing: gtd.Landing, remark: str = "") -> gtd.Landing:
    """Carry a landing out. Once begun, it finishes even if the run is cancelled."""
    with anyio.CancelScope(shield=True):
        output, warnings = await _run(context, landing.scripts)
        # A squash reports more than its subject, such as that the next push must be forced.
        notes = f"{remark}\n{output if landing.outcome == 'squash' else warnings}".strip()
        if landing.outcome != "nothing":
            context.journal.note(spent=gtd.Usage(), spent_at=None, finished=None, shown=None)
            left = landing.position
            sketch = not left.turns and left.kind == "message"
            turn = left.state, landing.target, landing.outcome, landing.subject, left.changes
            context.emit(Landed(*turn, sketch, *landing.usage, notes))
    return landing


async def enter(context: Context, position: gtd.Position, entry: gtd.Entry) -> None:
    """Carry an entry out, which takes in the changes pending at `position`."""
    await _withhold_secrets(context, position)
    with anyio.CancelScope(shield=True):
        _, notes = await _run(context, entry.scripts)
        changes = position.changes
        context.emit(Landed(position.state, entry.state, "entry", entry.subject, changes, sketch=True, notes=notes))


async def _withhold_secrets(context: Context, position: gtd.Position) -> None:
    root, paths = context.worktree.root, [change.path for change in position.changes]
    await anyio.to_thread.run_sync(context.secrets.withhold, root, paths, steering_paths(position))


async def _run(context: Context, scripts: gtd.Scripts) -> tuple[str, str]:
    """Return all that the scripts printed, and what of that went to stderr."""
    failure = context.worktree.scratch / "failure"
    failure.write_bytes(b"")
    child = context.worktree.bash(scripts.combined, GTD_FAILURE_FILE=str(failure))._replace(spare_daemons=True)
    output, warnings = _Excerpt(), _Excerpt()
    stdout = tee(context.log.output, output)
    seconds = context.settings.script_timeout
    status = await run_for(seconds, child, stdout, tee(stdout, warnings))
    if status == 0:
        return output.text, warnings.text
    if status is None:
        hint = "A hook, a formatter or a signer may be waiting for input. Mend it or raise --script-timeout."
        raise Stop("error", f"The landing took over {seconds:g} s, and was ended.", hint, context.see_log)
    match step := failure.read_text().strip():
        case "validate" | "hook":
            raise Rejected(step, output.text)
        case "format":
            hint = "The formatter is at fault, not the file: mend the mode's `format` command, then run again."
            raise Stop("error", output.text, hint)
        case _:
            raise Stop("error", "The landing failed:", output.text, "No work is lost: run again once that is mended.")
