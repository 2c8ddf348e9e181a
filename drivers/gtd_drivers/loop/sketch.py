"""Starting a process, from a sketch in words, from the edits that are pending, or at a chosen state."""

import shlex
import sys
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

import anyio

import gtd
from gtd_drivers.loop import landing
from gtd_drivers.loop.branch_hook import require_branch_allowed
from gtd_drivers.loop.context import Context
from gtd_drivers.loop.workspace import Workspace
from gtd_drivers.record.option_names import WITH_EDITS

QUICK_LANE = "quick.building"
MAX_BYTES = 4 * 1024 * 1024


def read(file: Path) -> str:
    """Return the sketch in a file, or on stdin if its name is `-`."""
    try:
        with nullcontext(sys.stdin.buffer) if str(file) == "-" else file.open("rb") as source:
            data = source.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise gtd.UsageError(f"the sketch in {file} is over the limit of {MAX_BYTES // 1024**2} MiB")
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except OSError as error:
        raise gtd.UsageError(f"cannot read the sketch file {file}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise gtd.UsageError(f"the sketch in {file} is not UTF-8 text", "Save the file as UTF-8.") from error


class Start(NamedTuple):
    """How a process is to begin."""

    sketch: str | None
    entry: str | None
    variables: Mapping[str, str]
    with_edits: bool

    @property
    def wanted(self) -> bool:
        """Whether anything was given that begins a process."""
        return self.sketch is not None or self.entry is not None or bool(self.variables)


def other_edits(engine: gtd.Engine, position: gtd.Position, variables: Mapping[str, str]) -> list[gtd.Change]:
    """Return the pending changes that a person who gives a sketch in words may not mean as part of it."""
    meant = {_todo_file(engine.root, position, variables), *(file.resolve() for file in engine.config().files)}
    paths = ((change, engine.root / change.path) for change in position.changes)
    return [change for change, path in paths if path.name != ".gitignore" and path.resolve() not in meant]


async def start_process(context: Context, start: Start) -> None:
    """Write the sketch to the todo file, and land the entry if there is one; a bad start touches nothing."""
    workspace, (sketch, entry, variables, _) = context.workspace, start
    position = await workspace.position()
    await workspace.ask(lambda engine: _require_sound(engine, position, start))
    await require_branch_allowed(context, position)
    if sketch is not None:
        position = await _write_sketch(workspace, position, _todo_file(workspace.root, position, variables), sketch)
    if entry is not None:
        await landing.enter(context, position, await workspace.ask(lambda engine: engine.enter(entry, variables)))


def _require_sound(engine: gtd.Engine, position: gtd.Position, start: Start) -> None:
    sketch, entry, variables, with_edits = start
    if sketch is not None and not sketch.strip():
        raise gtd.UsageError("the sketch is empty", "Say in a few words what you want done.")
    if position.turns:
        hint = "Run with no sketch, entry or vars to go on with it, or end it with `gtd abandon | bash`."
        raise gtd.Refusal("under-way", f"a process is already under way: {position.label or position.state}", hint)
    if entry in (None, QUICK_LANE) and sketch is None and not position.changes:
        raise gtd.UsageError("the process has nothing to go on", "Give a sketch, or edit some files first.")
    if sketch is not None and not with_edits and (edits := other_edits(engine, position, variables)):
        raise gtd.Refusal(
            "words-and-edits",
            f"you gave a sketch in words, and there are uncommitted edits too:{gtd.rows(edits)}",
            f"Nothing was changed. If they are part of the sketch, run with {WITH_EDITS}.\n"
            "To keep them out, commit them, have git ignore them, or put them aside with `git stash -u`.",
            [edit.path for edit in edits],
        )
    _rehearse(engine, start)


def _rehearse(engine: gtd.Engine, start: Start) -> None:
    """Meet now what would keep the process from starting once the sketch is written."""
    if start.entry is not None:
        engine.enter(start.entry, start.variables)
        return
    try:
        engine.land(variables=start.variables)
    except gtd.Refusal as refusal:
        # Without the sketch the pending changes are not all there, so a refusal over them says nothing yet.
        if refusal.code == "ignored" or not (refusal.paths or refusal.mendable):
            raise


async def _write_sketch(workspace: Workspace, position: gtd.Position, path: Path, sketch: str) -> gtd.Position:
    """Add the sketch to the todo file, and return the position with that pending."""
    name = path.relative_to(workspace.root.resolve()).as_posix()
    file = anyio.Path(path)
    before = await file.read_bytes() if await file.exists() else None
    notes, text = (before or b"").rstrip(), sketch.strip("\r\n").encode(errors="surrogateescape")
    # An earlier run that got no further may have written it.
    if not (_is_pending(name, position) and (b"\n" + notes).endswith(b"\n" + text.rstrip())):
        await file.parent.mkdir(parents=True, exist_ok=True)
        async with await file.open("ab") as todo:
            await todo.write(b"\n" * bool(notes) + text + b"\n")
    if _is_pending(name, position := await workspace.position()):
        return position
    await (file.unlink() if before is None else file.write_bytes(before))
    hint = f"If it is ignored, `git check-ignore -v {shlex.quote(name)}` shows the rule to take out."
    raise gtd.Refusal("ignored", f"the process cannot start, as git does not see the sketch in {name}", hint, [name])


def _is_pending(name: str, position: gtd.Position) -> bool:
    return any(change.path == name for change in position.changes)


def _todo_file(root: Path, position: gtd.Position, variables: Mapping[str, str]) -> Path:
    default = position.vars.get("todoFile") or f"{position.state_dir}/TODO.md"
    name = variables.get("todoFile") or position.file or default
    path = (root / name).resolve()
    if not path.is_relative_to(root.resolve()):
        raise gtd.UsageError(f"the todo file {name} leads out of the repository")
    return path
