"""The command line's grammar and help. Each command imports what it needs when it runs."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gtd import __version__
from gtd.cli.output import Output
from gtd.errors import GtdError, UsageError
from gtd.steering import FORMATS

# Declared for help and completion only. It is taken off before parsing, so that usage errors are JSON too.
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]

_SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
app = typer.Typer(rich_markup_mode=None, context_settings=_SETTINGS, subcommand_metavar="COMMAND")
workflow = typer.Typer(rich_markup_mode=None, subcommand_metavar="COMMAND")


def run(words: list[str], *, as_json: bool) -> Output:
    """Parse the arguments and run the command that they name."""
    if "--version" in words or "-v" in words:
        return version()
    if as_json and words[:1] == ["lsp"]:
        raise UsageError("lsp speaks its own protocol, and takes no --json")
    try:
        result = app(words, prog_name="gtd", standalone_mode=False, obj=as_json)
    except Exception as error:
        # The parser's errors have no common class across the versions of typer.
        if not hasattr(error, "format_message"):
            raise
        if "--help" in words or "-h" in words:
            return help_()
        message = error.format_message()
        if as_json:
            raise UsageError(message) from error
        hint = f"\n{_help_text([])}" if message.startswith("No such command") else "See `gtd --help`."
        raise UsageError(message, hint) from error
    sys.stdout.flush()
    return result if isinstance(result, Output) else Output(code=result or 0)


def _examples(*lines: str) -> str:
    return f"\b\nExample{'s' * (len(lines) > 1)}:\n" + "\n".join(f"  {line}" for line in lines)


def _states() -> list[str]:
    from gtd.engine import chart

    try:
        return list(chart(Path.cwd(), os.environ).workflow.states)
    except GtdError:
        return []


@app.callback(
    invoke_without_command=True,
    epilog=_examples(
        'gtd-loop "Add a --verbose flag"    # let an agent do the work',
        "gtd next                           # or see the next step,",
        "gtd land | bash                    # do it, and record it",
        "gtd --entry review-gate.check --var reviewBase=main | bash",
    ),
)
def root(
    context: typer.Context,
    entry: Annotated[
        list[str] | None,
        Option(metavar="STATE", help="Print the script that starts a process at STATE.", autocompletion=_states),
    ] = None,
    var: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="With --entry: fix a var for that process. Repeatable.")
    ] = None,
    _json: Json = False,
    _version: Annotated[bool, Option("--version", "-v", help="Print the version.")] = False,
) -> Output | None:
    """Work out from git what happens next in a coding workflow, and print it.

    gtd changes nothing itself: `land`, `undo`, `abandon` and the like print scripts to pipe into bash.
    Exit codes: 0 done, 1 refused or failed, 3 settled (from `land`).
    """
    if var and not entry:
        raise UsageError("--var goes with --entry")
    if entry and context.invoked_subcommand:
        raise UsageError(f"--entry is a command of its own, and does not go with `{context.invoked_subcommand}`")
    if context.invoked_subcommand:
        return None
    if not entry:
        raise UsageError("no command given", None if context.obj else f"\n{context.get_help()}")
    if len(entry) > 1:
        raise UsageError("--entry may be given only once")
    from gtd.cli import commands
    from gtd.workflow.variables import parse_vars

    return commands.enter(entry[0], parse_vars(var or []))


@app.command("next", epilog=_examples("gtd next", "gtd next --json | jq -r .kind"))
def next_(_json: Json = False) -> Output:
    """Print the next prompt, script or message."""
    from gtd.cli import commands

    return commands.next_()


@app.command(epilog=_examples("gtd status --json | jq -r .actor"))
def status(_json: Json = False) -> Output:
    """Show the state, the pending changes and where they lead."""
    from gtd.cli import commands

    return commands.status()


@app.command(epilog=_examples("gtd gate", "gtd gate --json | jq .questions"))
def gate(_json: Json = False) -> Output:
    """Show what you are asked, if it is your turn."""
    from gtd.cli import commands

    return commands.gate()


@app.command(epilog=_examples("gtd land | bash", "gtd land --cost=0.42 --tokens=9100,640 --model=sonnet | bash"))
def land(
    cost: Annotated[str | None, Option(metavar="N", help="Record what the turn cost.")] = None,
    tokens: Annotated[str | None, Option(metavar="IN,OUT", help="Record the turn's tokens.")] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="With --cost or --tokens: the model used.")] = None,
    _json: Json = False,
) -> Output:
    """Print the script that commits the pending changes as a turn.

    Exits 3 when the script is still to be run but nothing is owed after it.
    """
    from gtd.cli import commands

    return commands.land(cost, tokens, model)


@app.command(epilog=_examples("gtd log", "gtd log 1a2b3c4", "gtd log --json | jq .cost"))
def log(
    commit: Annotated[str | None, Argument(metavar="[COMMIT]", help="Show this turn, with what was said.")] = None,
    every: Annotated[bool, Option("--all", help="List every retained process.")] = False,
    _json: Json = False,
) -> Output:
    """List the turns of this process, or of the last one."""
    from gtd.cli import commands

    return commands.log(commit, every=every)


@app.command(epilog=_examples("gtd validate | bash"))
def validate(_json: Json = False) -> Output:
    """Print the script that formats and checks the state's file."""
    from gtd.cli import commands

    return commands.validate()


@app.command(epilog=_examples("gtd undo | bash", "gtd undo 1a2b3c4 | bash"))
def undo(
    commit: Annotated[str | None, Argument(metavar="[COMMIT]", help="Take back all from this turn on.")] = None,
    _json: Json = False,
) -> Output:
    """Print the script that takes back the last agent turn."""
    from gtd.cli import commands

    return commands.undo(commit)


@app.command(epilog=_examples("gtd abandon | bash"))
def abandon(_json: Json = False) -> Output:
    """Print the script that ends the process and keeps its work."""
    from gtd.cli import commands

    return commands.abandon()


@app.command(epilog=_examples("gtd restore | bash"))
def restore(_json: Json = False) -> Output:
    """Print the script that undoes the last squash or abandon."""
    from gtd.cli import commands

    return commands.restore()


@app.command(epilog=_examples("gtd resume | bash"))
def resume(_json: Json = False) -> Output:
    """Print the script that goes on after ordinary commits."""
    from gtd.cli import commands

    return commands.resume()


@app.command(epilog=_examples("gtd forget 1a2b3c4 | bash"))
def forget(
    commit: Annotated[str, Argument(metavar="COMMIT", help="One of its turns, or its squash.")], _json: Json = False
) -> Output:
    """Print the script that drops a retained process."""
    from gtd.cli import commands

    return commands.forget(commit)


@app.command(epilog=_examples("gtd check review .gtd/REVIEW.md", "gtd check qa .gtd/REQUIREMENTS.md --open-questions"))
def check(
    mode: Annotated[str, Argument(metavar="MODE", help="qa or review.", autocompletion=lambda: list(FORMATS))],
    file: Annotated[Path, Argument(metavar="FILE", help="It passes if it does not exist.", readable=False)],
    open_questions: Annotated[bool, Option("--open-questions", help="List the unanswered questions instead.")] = False,
    _json: Json = False,
) -> Output:
    """Check a steering file, and exit 1 on a finding."""
    from gtd.cli.check import check

    return check(mode, str(file), open_questions=open_questions)


@app.command(epilog=_examples("gtd init"))
def init(_json: Json = False) -> Output:
    """Write a .gtdrc.json with the project's test command."""
    from gtd.cli import project

    return project.init()


app.add_typer(workflow, name="workflow", help="Show or check the workflow.", epilog=_examples("gtd workflow check"))


@workflow.command("show", epilog=_examples("gtd workflow show > /tmp/workflow.yaml"))
def show_workflow(_json: Json = False) -> Output:
    """Print the active workflow as a config that stands alone."""
    from gtd.cli import project

    return project.show_workflow()


@workflow.command("schema", epilog=_examples("gtd workflow schema > gtdrc.schema.json"))
def show_schema(_json: Json = False) -> Output:
    """Print the JSON Schema of .gtdrc."""
    from gtd.cli import project

    return project.show_schema()


@workflow.command("check", epilog=_examples("gtd workflow check --json"))
def check_workflow(_json: Json = False) -> Output:
    """Find endless loops, dead ends and broken templates."""
    from gtd.cli import project

    return project.check_workflow()


@app.command(epilog=_examples("gtd visualize", "gtd visualize --output workflow.svg"))
def visualize(
    context: typer.Context,
    port: Annotated[int | None, Option(metavar="N", min=0, max=65535, help="Default: a free one.")] = None,
    no_open: Annotated[bool, Option("--no-open", help="Do not open a browser.")] = False,
    output: Annotated[Path | None, Option(metavar="FILE.svg", help="Write the diagram and exit.")] = None,
    _json: Json = False,
) -> Output:
    """Serve a live page of the process and its workflow."""
    from gtd.cli.visualize import visualize

    return visualize(port=port, open_browser=not no_open, output=output, as_json=context.obj)


@app.command(epilog=_examples("gtd lsp    # as the command in your editor's language server settings"))
def lsp(_stdio: Annotated[bool, Option("--stdio", hidden=True)] = False) -> Output:
    """Run the language server for steering files, on stdio."""
    from gtd.lsp import serve

    serve(os.environ)
    return Output()


@app.command(epilog=_examples("gtd install | pbcopy"))
def install(_json: Json = False) -> Output:
    """Print a briefing from which an agent can set up a driver."""
    from gtd_briefing import briefing

    text = briefing()
    return Output(text, {"briefing": text})


@app.command(epilog=_examples("gtd version"))
def version(_json: Json = False) -> Output:
    """Print the version."""
    return Output(__version__, {"version": __version__})


@app.command("help", epilog=_examples("gtd help land"))
def help_(command: Annotated[list[str] | None, Argument(metavar="COMMAND")] = None, _json: Json = False) -> Output:
    """Print this help, or a command's."""
    text = _help_text(command or [])
    return Output(text, {"help": text})


def _help_text(names: list[str]) -> str:
    from contextlib import redirect_stdout
    from io import StringIO

    with redirect_stdout(StringIO()) as text:
        app([*names, "--help"], prog_name="gtd", standalone_mode=False)
    return text.getvalue().rstrip()
