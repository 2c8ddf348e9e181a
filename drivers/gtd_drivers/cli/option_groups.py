"""Options that several commands take together. A command names the group, and gets one checked value."""

import inspect
from collections.abc import Callable, Collection
from functools import wraps
from typing import Any, NamedTuple

import gtd
from gtd_drivers.cli import options
from gtd_drivers.loop.gates.answers import Answers
from gtd_drivers.loop.request import AgentOptions
from gtd_drivers.loop.settings import Limits
from gtd_drivers.loop.sketch import QUICK_LANE

Command = Callable[..., int]


class Beginning(NamedTuple):
    """Where a new process starts, and with which vars."""

    entry: str | None
    variables: dict[str, str]


class Driving(NamedTuple):
    """How a process is driven and shown."""

    options: AgentOptions
    json_types: Collection[str] | None
    """The types of event to print as JSON, or None if a person is watching."""


class Serving(NamedTuple):
    """Whether and how the page is served."""

    web: bool
    port: int | None
    open_browser: bool


def _beginning(
    quick: options.QuickOption = False,
    plan: options.PlanOption = False,
    entry: options.EntryOption = None,
    var: options.VarOption = None,
) -> Beginning:
    if quick and entry is not None:
        raise gtd.UsageError("--quick and --entry both name where to start; give one")
    if quick and plan:
        raise gtd.UsageError("--quick makes no plan for --plan to stop at; give one")
    variables = gtd.parse_vars([*(var or ()), *(["approvePlan=true"] if plan else [])])
    return Beginning(QUICK_LANE if quick else entry, dict(variables))


def _driving(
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
    chosen = AgentOptions(
        agent=options.agent_choice(agent),
        model=model,
        permissions=permissions,
        limits=Limits(max_cost, max_turns, turn_timeout, script_timeout),
        answers=Answers.load(answers) if answers else Answers(),
    )
    return Driving(chosen, options.event_types(events, headless=headless))


def _serving(
    web: options.WebOption = False, port: options.PortOption = None, no_open: options.NoOpenOption = False
) -> Serving:
    if (port is not None or no_open) and not web:
        raise gtd.UsageError("--port and --no-open need --web")
    return Serving(web, port, not no_open)


def with_option_groups(command: Command, *more: Callable[..., object]) -> Command:
    """Return the command as typer needs it: a parameter of the type that a group returns becomes its options."""
    makers: list[Callable[..., object]] = [_beginning, _driving, _serving, *more]
    known = {maker.__annotations__["return"]: maker for maker in makers}
    own = inspect.signature(command).parameters.values()
    groups = {each.name: known[each.annotation] for each in own if each.annotation in list(known)}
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
