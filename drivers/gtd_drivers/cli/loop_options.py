"""The grammar and help of `gtd-loop`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

import gtd
from gtd_drivers.cli import options
from gtd_drivers.cli.running import drive
from gtd_drivers.events import Listener
from gtd_drivers.loop.answers import Answers
from gtd_drivers.loop.settings import Limits
from gtd_drivers.loop.sketch import read

_EXAMPLES = """\b
Examples:
  gtd-loop "Add a --json flag to export"    plan, build and review a change
  gtd-loop --quick "Fix the typo in the README"
  gtd-loop                                  go on after answering or reviewing
  gtd-loop --entry fix-precheck             repair a red test suite
  gtd-loop --entry review-gate.check --var reviewBase=main
  gtd-loop --headless --answers answers.json --sketch-file issue.md

The agent, permissions, limits and timeouts can also be set in the environment (GTD_LOOP_MAX_COST) and under `loop:`
in .gtdrc (maxCost).

Exits 0 at a gate or the end, 1 after an error, a stall or a limit, and 128 + n after a signal.
"""

SketchArgument = Annotated[
    str | None, typer.Argument(metavar="SKETCH", help="What you want done; it starts a process.", show_default=False)
]
SketchFileOption = Annotated[
    Path | None, typer.Option("--sketch-file", metavar="PATH", help="Read the sketch from a file; - is stdin.")
]


def parse_and_run(name: str, listeners: Sequence[Listener]) -> int:
    """Do what the command line says, and return the exit status."""
    settings = {"help_option_names": ["-h", "--help"], "obj": listeners}
    app = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False)
    app.command(name, epilog=_EXAMPLES, context_settings=settings)(_loop)
    return options.run_app(app, name)


def _loop(
    context: typer.Context,
    sketch: SketchArgument = None,
    sketch_file: SketchFileOption = None,
    quick: options.QuickOption = False,
    entry: options.EntryOption = None,
    var: options.VarOption = None,
    agent: options.AgentOption = None,
    permissions: options.PermissionsOption = None,
    max_cost: options.MaxCostOption = None,
    max_turns: options.MaxTurnsOption = None,
    turn_timeout: options.TurnTimeoutOption = None,
    script_timeout: options.ScriptTimeoutOption = None,
    once: options.OnceOption = False,
    accept: options.AcceptOption = False,
    headless: options.HeadlessOption = False,
    events: options.EventsOption = None,
    answers: options.AnswersOption = None,
    version: options.VersionOption = False,
) -> int:
    """Run this repository's gtd process with a coding agent, until it is complete or needs you."""
    if sketch_file and sketch is not None:
        raise gtd.UsageError("give the sketch as an argument or with --sketch-file, not both")
    return drive(
        context.obj,
        options.event_types(events, headless=headless),
        entry=options.entry_state(quick=quick, entry=entry),
        variables=options.variables(var),
        once=once,
        agent=agent,
        permissions=permissions,
        limits=Limits(max_cost, max_turns, turn_timeout, script_timeout),
        consent=options.consent(accept=accept, headless=headless),
        answers=Answers.load(answers) if answers else None,
        sketch=read(sketch_file) if sketch_file else sketch,
    )
