"""Prints the figures as a Markdown table."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from benchmarks import commands, editor, evidence, fleet, page, process, turns
from benchmarks.timing import Bench, Row

SECTIONS = {
    "turns": turns.rows,
    "commands": commands.rows,
    "start-up": commands.start_up,
    "gates": commands.gates,
    "growth": commands.growth,
    "library": commands.library,
    "process": process.rows,
    "memory": process.memory,
    "evidence": evidence.rows,
    "page": page.rows,
    "editor": editor.rows,
    "fleet": fleet.rows,
}


def main(
    sections: Annotated[list[str] | None, typer.Argument(help=f"Default: all of {', '.join(SECTIONS)}.")] = None,
    rounds: Annotated[int, typer.Option(min=1, help="How often each command is timed.")] = 21,
) -> None:
    """Time gtd beside yardsticks, on repositories that are generated for it."""
    if unknown := set(sections or ()) - set(SECTIONS):
        raise typer.BadParameter(f"there is no section {', '.join(unknown)}")
    print("| Work | Measured | Target | Times |\n|---|---|---|---|")
    for name in sections or SECTIONS:
        with tempfile.TemporaryDirectory(prefix="gtd-benchmark-") as directory:
            for row in SECTIONS[name](Bench(Path(directory).resolve(), rounds)):
                print(_line(row), flush=True)


def _line(row: Row) -> str:
    is_unit = row.yardstick in ("MB", "agent turns")
    measured = f"{row.ratio:.0f} {row.yardstick}" if is_unit else f"{row.ratio:.2f} × {row.yardstick}"
    target = "" if row.target is None else f"{row.target:g}{'' if row.ratio <= row.target else ', **missed**'}"
    return f"| {row.work} | {measured} | {target} | {row.detail} |"


typer.run(main)
