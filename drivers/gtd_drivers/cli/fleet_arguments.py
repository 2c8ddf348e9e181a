"""The arguments that several commands of `gtd-fleet` share."""

import inspect
import os
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

import gtd
from gtd_drivers.cli import options
from gtd_drivers.fleet.context import JobOptions
from gtd_drivers.fleet.temporal import Temporal
from gtd_drivers.jobs.checkout import Checkout
from gtd_drivers.jobs.refs import read_jobs
from gtd_drivers.loop.answers import Answers
from gtd_drivers.loop.settings import Limits

Command = Callable[..., int]


def _job_names() -> list[str]:
    with suppress(gtd.GtdError):
        return list(read_jobs(Checkout.find(Path(), os.environ).git))
    return []


def argument(metavar: str, **more: Any) -> Any:
    """Declare an argument that only the usage line names, as the help would list it with its Python type."""
    return typer.Argument(metavar=metavar, hidden=True, **more)


Name = Annotated[str, argument("NAME", autocompletion=_job_names)]
Names = Annotated[list[str], argument("NAME", autocompletion=_job_names)]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
MaxTotalCost = Annotated[
    float | None,
    typer.Option(
        "--max-total-cost", metavar="DOLLARS", callback=options.within(0), help="Limit for all jobs together."
    ),
]


class Beginning(NamedTuple):
    """Where the processes of new jobs start, and with which vars."""

    entry: str | None
    variables: dict[str, str]


class Driving(NamedTuple):
    """How jobs are driven and shown."""

    job_options: JobOptions
    json_types: Collection[str] | None
    """The types of event to print as JSON, or None if a person is watching."""


def beginning_options(
    quick: options.QuickOption = False,
    plan: options.PlanOption = False,
    entry: options.EntryOption = None,
    var: options.VarOption = None,
) -> Beginning:
    return Beginning(options.entry_state(quick=quick, entry=entry), options.variables(var, plan=plan, quick=quick))


def driving_options(
    agent: options.AgentOption = None,
    model: options.ModelOption = None,
    permissions: options.PermissionsOption = None,
    max_cost: options.MaxCostOption = None,
    max_turns: options.MaxTurnsOption = None,
    turn_timeout: options.TurnTimeoutOption = None,
    script_timeout: options.ScriptTimeoutOption = None,
    answers: options.AnswersOption = None,
    headless: options.HeadlessOption = False,
    events: options.EventsOption = None,
) -> Driving:
    limits = Limits(max_cost, max_turns, turn_timeout, script_timeout)
    given = Answers.load(answers) if answers else Answers()
    job_options = JobOptions(options.agent_choice(agent), model, permissions, limits, given)
    return Driving(job_options, options.event_types(events, headless=headless))


def temporal_options(
    address: Annotated[str | None, typer.Option("--temporal", metavar="HOST:PORT", help="The Temporal server.")] = None,
    remote: Annotated[
        str | None, typer.Option("--remote", metavar="NAME", help="Holds the jobs on Temporal. Default: origin.")
    ] = None,
) -> Temporal:
    return Temporal(address, remote)


_GROUPS: dict[type, Callable[..., object]] = {
    Beginning: beginning_options,
    Driving: driving_options,
    Temporal: temporal_options,
}


def with_option_groups(command: Command) -> Command:
    """Return the command as typer needs it: each parameter of a group's type becomes the options of that group."""
    own = inspect.signature(command).parameters.values()
    groups = {each.name: _GROUPS[each.annotation] for each in own if each.annotation in list(_GROUPS)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    def call(**given: Any) -> int:
        for name, group in groups.items():
            given[name] = group(**{member: given.pop(member) for member in members[name]})
        return command(**given)

    flat = [member for each in own for member in (members[each.name].values() if each.name in groups else [each])]
    signature = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in flat])
    vars(wraps(command)(call))["__signature__"] = signature
    call.__annotations__ = {each.name: each.annotation for each in flat}
    return call
