"""The `gtd-loop` command: its options and its help."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, cast

import typer

import gtd
from gtd_drivers.cli import options
from gtd_drivers.cli.loop_actions import Actions
from gtd_drivers.cli.loop_run import CommandLine, drive
from gtd_drivers.cli.loop_start import read_start
from gtd_drivers.cli.option_groups import Beginning, Driving, Serving, with_option_groups
from gtd_drivers.cli.running import exit_status
from gtd_drivers.events import Listener
from gtd_drivers.loop.request import LoopOptions

__all__ = ["main"]

_EXAMPLES = """\b
Examples:
  gtd-loop "Add a --json flag to export"    plan, build and review a change
  gtd-loop --quick "Fix the typo in the README"
  gtd-loop                                  go on after answering or reviewing
  gtd-loop --wait                           stay at gates, and open each in your editor
  gtd-loop --answer 'Which format?=JSON'    answer a question and go on
  gtd-loop --note "Keep the old flag too"   steer the agent, or comment on a review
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
WithEditsOption = Annotated[bool, typer.Option("--with-edits", help="Make your uncommitted edits part of the sketch.")]
AnswerOption = Annotated[
    list[str] | None, typer.Option("--answer", metavar="TITLE=TEXT", help="Answer an open question; repeatable.")
]
NoteOption = Annotated[
    list[str] | None,
    typer.Option("--note", metavar="TEXT", help="Tell the next agent turn something. At a review it is a comment."),
]
ApproveOption = Annotated[
    str | None, typer.Option("--approve", metavar="TIP", help="Sign off the review whose tip `gtd gate` shows.")
]
WaitOption = Annotated[bool, typer.Option("--wait", help="Stay at a gate; Enter opens its file in $EDITOR.")]


def main(name: str = "gtd-loop", listeners: Sequence[Listener] = ()) -> int:
    """Run the command line under this name, with more listeners to its events, and return the exit status."""
    settings = {"help_option_names": ["-h", "--help"], "obj": listeners}
    app = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False)
    app.command(name, epilog=_EXAMPLES, context_settings=settings)(with_option_groups(_loop))
    return exit_status(name, lambda: options.run_app(app, name), listeners)


def _loop(
    context: typer.Context,
    sketch: SketchArgument = None,
    sketch_file: SketchFileOption = None,
    with_edits: WithEditsOption = False,
    *,
    beginning: Beginning,
    answer: AnswerOption = None,
    note: NoteOption = None,
    approve: ApproveOption = None,
    accept: options.AcceptOption = False,
    wait: WaitOption = False,
    serving: Serving,
    driving: Driving,
    once: options.OnceOption = False,
    version: options.VersionOption = False,
) -> int:
    """Run this repository's gtd process with a coding agent, until it is complete or needs you."""
    if wait + serving.web + once > 1:
        raise gtd.UsageError("--wait, --web and --once each say how long to stay; give one")
    actions = Actions(answer or (), note or (), approve, accept)
    consent = actions.consent(watching=driving.json_types is None and not serving.web)
    start = read_start(sketch, sketch_file, *beginning, with_edits=with_edits, headless=driving.json_types is not None)
    actions.require_coherent(start)
    run_options = cast(LoopOptions, driving.options._asdict()) | {"consent": consent, "wait": wait}
    return drive(CommandLine(start, actions, run_options, once, driving.json_types, serving), context.obj)
