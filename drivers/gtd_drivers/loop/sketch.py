"""Starting a process, from a sketch in words, from the edits that are pending, or at a chosen state."""

import sys
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path

import gtd
from gtd_drivers.loop import landing
from gtd_drivers.loop.context import Context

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


async def start_process(context: Context, sketch: str | None, entry: str | None, variables: Mapping[str, str]) -> None:
    """Write the sketch to the todo file and land the entry; a bad argument touches nothing."""
    worktree = context.worktree
    if variables and entry is None:
        raise gtd.UsageError("--var needs --entry or --quick")
    if sketch is not None and not sketch.strip():
        raise gtd.UsageError("the sketch is empty", "Say in a few words what you want done.")
    position = await worktree.position()
    if position.turns:
        hint = "Run with no sketch and no entry to go on with it, or end it with `gtd abandon | bash`."
        raise gtd.Refusal("under-way", f'a process is already under way, at "{position.state}"', hint)
    if entry == QUICK_LANE and sketch is None and not position.changes:
        raise gtd.UsageError("the quick lane has nothing to go on", "Give a sketch, or edit some files first.")
    if entry is not None:
        await worktree.ask(lambda engine: engine.enter(entry, variables))
    if sketch is not None:
        _write(_todo_file(worktree.root, position, variables), sketch)
    if entry is not None:
        position = await worktree.position()
        await landing.enter(context, position, await worktree.ask(lambda engine: engine.enter(entry, variables)))


def _todo_file(root: Path, position: gtd.Position, variables: Mapping[str, str]) -> Path:
    default = position.vars.get("todoFile") or f"{position.state_dir}/TODO.md"
    name = variables.get("todoFile") or position.file or default
    path = (root / name).resolve()
    if not path.is_relative_to(root.resolve()):
        raise gtd.UsageError(f"the todo file {name} leads out of the repository")
    return path


def _write(path: Path, sketch: str) -> None:
    """Add to the notes that are there, unless an earlier run that got no further has already done so."""
    text = sketch.strip("\r\n").encode(errors="surrogateescape") + b"\n"
    notes = path.read_bytes().rstrip() if path.exists() else b""
    if not (b"\n" + notes).endswith(b"\n" + text.rstrip()):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(b"\n" + text if notes else text)
