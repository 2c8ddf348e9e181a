"""From the command line's sketch to the start of a process, with no mistaken word or edit in it."""

import re
import sys
from collections.abc import Mapping
from pathlib import Path

import gtd
from gtd_drivers.cli.views.lines import harmless
from gtd_drivers.loop.sketch import Start, other_edits, read

# What people take for commands, beside the real ones.
_NEAR_COMMANDS = ("accept", "continue", "help", "start", "version", "wait")
_COMMAND_LINE = re.compile(r"(\S+)(\s+(--?[a-z][a-z-]*|[0-9a-f]{7,64}|head[~^0-9]*))*")


def read_start(
    words: str | None,
    file: Path | None,
    entry: str | None,
    variables: Mapping[str, str],
    *,
    with_edits: bool,
    headless: bool,
) -> Start:
    """Return the start that the arguments ask for."""
    if file and words is not None:
        raise gtd.UsageError("give the sketch as an argument or with --sketch-file, not both")
    if words is not None:
        _require_no_command(words.strip().lower())
    can_ask = not headless and bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())
    start = Start(read(file) if file else words, entry, variables, with_edits)
    if start.sketch is None or with_edits or not (file or can_ask):
        return start
    engine = gtd.Engine(one_shot=True, cached=True)
    position = engine.position()
    if position.turns or not (edits := other_edits(engine, position, variables)):
        return start
    # The sketch's own file is no other edit, unless an entry would commit it as work.
    if file and entry is None and [(engine.root / edit.path).resolve() for edit in edits] == [file.resolve()]:
        return start._replace(with_edits=True)
    return start._replace(with_edits=can_ask and _wants(edits))


def _require_no_command(words: str) -> None:
    """Refuse a command's name: whoever types `gtd-loop status` does not mean to pay an agent to build that."""
    if not (line := _COMMAND_LINE.fullmatch(words)):
        return
    from typer.main import get_group

    from gtd_drivers.cli.fleet_options import app

    word = line[1]
    homes = {"gtd": gtd.COMMANDS, "gtd-fleet": get_group(app).commands}
    meant = next((f"Did you mean `{home} {word}`?" for home, names in homes.items() if word in names), None)
    if meant or word in _NEAR_COMMANDS:
        hint = f"{meant or 'To go on, run with no argument.'} If it is a sketch, say a little more."
        raise gtd.UsageError(f"there is no {word!r} command here: an argument is a sketch, and starts a process", hint)


def _wants(edits: list[gtd.Change]) -> bool:
    print(harmless(f"You have uncommitted edits:{gtd.rows(edits)}"))
    print("As part of the sketch they are committed, and may be taken out of the tree or rewritten.")
    print("Are they part of the sketch? [y/N] ", end="", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
