"""The options that every command which runs a loop has, and what they amount to."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, get_args

import typer

import gtd
from gtd_drivers import events
from gtd_drivers.agents import Permissions
from gtd_drivers.agents.config import CLIENTS
from gtd_drivers.loop.settings import Settings

_DEFAULT = Settings({})
_AGENTS = (*CLIENTS, "bash")


def _print_version(context: typer.Context, wanted: bool) -> None:
    if wanted and not context.resilient_parsing:
        print(gtd.__version__)
        raise typer.Exit


def within(least: float, most: float = math.inf) -> Callable[[float | None], float | None]:
    """Return a check of an option's range; typer's own lets NaN pass, and puts a formula in the help."""

    def check(value: float | None) -> float | None:
        if value is not None and not (least <= value <= most and value != math.inf):
            end = "up" if most == math.inf else f"to {most}"
            raise typer.BadParameter(f"{value} is not a number from {least} {end}")
        return value

    return check


def _states() -> list[str]:
    try:
        return list(gtd.Engine(one_shot=True).config().workflow.states)
    except gtd.GtdError:
        return []


QuickOption = Annotated[bool, typer.Option("--quick", help="Take the quick lane: one agent turn, no planning.")]
EntryOption = Annotated[
    str | None,
    typer.Option("--entry", metavar="STATE", help="Start the process at this state.", autocompletion=_states),
]
VarOption = Annotated[
    list[str] | None,
    typer.Option("--var", metavar="NAME=VALUE", help="Set a var for the process that this run starts."),
]
PlanOption = Annotated[bool, typer.Option("--plan", help="Stop at the finished plan, for you to approve.")]
ModelOption = Annotated[
    str | None, typer.Option("--model", metavar="NAME", help="Use this model or tier for every turn of this run.")
]
AgentOption = Annotated[
    list[str] | None,
    typer.Option(
        "--agent",
        metavar="[TIER=]NAME",
        help=f"{', '.join(_AGENTS)}, or one under loop.agents; repeat it to give each tier its own. "
        "Default: bash if GTD_LOOP_AGENT_CMD is set, else the first installed.",
        autocompletion=lambda: list(_AGENTS),
    ),
]
PermissionsOption = Annotated[
    Permissions | None,
    typer.Option(
        "--permissions",
        metavar="|".join(get_args(Permissions)),
        case_sensitive=False,
        help=f"edit: change files, read git and run the tests. full: anything. Default: {_DEFAULT.permissions}.",
    ),
]
MaxCostOption = Annotated[
    float | None,
    typer.Option("--max-cost", metavar="DOLLARS", help=f"Limit for a process. Default: {_DEFAULT.max_cost}."),
]
MaxTurnsOption = Annotated[
    int | None,
    typer.Option("--max-turns", metavar="N", help=f"Agent turns for a process. Default: {_DEFAULT.max_turns}."),
]
TurnTimeoutOption = Annotated[
    float | None,
    typer.Option(
        "--turn-timeout", metavar="SECONDS", help=f"For one run of the agent. Default: {_DEFAULT.turn_timeout}."
    ),
]
ScriptTimeoutOption = Annotated[
    float | None,
    typer.Option(
        "--script-timeout",
        metavar="SECONDS",
        help=f"For a check or a landing. Default: {_DEFAULT.script_timeout}.",
    ),
]
OnceOption = Annotated[bool, typer.Option("--once", help="Stop after one beat.")]
AcceptOption = Annotated[
    bool, typer.Option("--accept", help="Go on with nothing changed: from a gate, a stall or a config change.")
]
HeadlessOption = Annotated[bool, typer.Option("--headless", help="Print JSON events only; exit 2 when blocked.")]
EventsOption = Annotated[
    str | None,
    typer.Option(
        "--events",
        metavar="TYPES",
        help="With --headless, print only these types, separated by commas.",
        autocompletion=lambda: list(events.TYPES.values()),
    ),
]
AnswersOption = Annotated[
    Path | None, typer.Option("--answers", metavar="FILE", help="JSON with answers for question gates, and secrets.")
]
WebOption = Annotated[bool, typer.Option("--web", help="Serve a page to follow the work and to answer gates in.")]
PortOption = Annotated[
    int | None, typer.Option("--port", metavar="N", callback=within(0, 65535), help="With --web. Default: a free one.")
]
NoOpenOption = Annotated[bool, typer.Option("--no-open", help="With --web, only print the page's address.")]
VersionOption = Annotated[
    bool, typer.Option("--version", "-v", callback=_print_version, is_eager=True, help="Print the version.")
]


def run_app(app: typer.Typer, name: str) -> int:
    """Parse the command line and return what its command returns; a mistake in it is a `UsageError`."""
    completion = f"_{name}_COMPLETE".replace("-", "_").upper()
    try:
        return app(prog_name=name, complete_var=completion, standalone_mode=False) or 0
    except Exception as error:
        # The parser's errors have no common class across the versions of typer.
        if not hasattr(error, "format_message"):
            raise
        message = error.format_message()
        quoting = "Text of several words goes in quotes. " if "extra argument" in message else ""
        raise gtd.UsageError(message, f"{quoting}See `{name} --help`.") from error


def agent_choice(given: list[str] | None) -> str | dict[str, str] | None:
    """Return the agent that the `--agent` options name, or the one for each tier; a bare name is the base tier's."""
    if not any("=" in each for each in given or ()):
        return given[-1] if given else None
    tiers: dict[str, str] = {}
    for each in given or ():
        tier, name = (part.strip() for part in each.split("=", 1)) if "=" in each else ("base", each)
        if not (tier and name):
            raise gtd.UsageError(f"--agent takes NAME or TIER=NAME, not {each!r}")
        if tiers.setdefault(tier, name) != name:
            raise gtd.UsageError(f"--agent gives the tier {tier} two agents")
    return tiers


def event_types(listed: str | None, *, headless: bool) -> list[str] | None:
    """Return the types of event to print as JSON, or None if the run is shown to a person."""
    known = list(events.TYPES.values())
    if listed is None:
        return known if headless else None
    if not headless:
        raise gtd.UsageError("--events needs --headless")
    types = listed.replace(",", " ").lower().split()
    if unknown := [name for name in types or [""] if name not in known]:
        raise gtd.UsageError(f"unknown event type {unknown[0]!r}", f"The types are {', '.join(known)}.")
    return types
