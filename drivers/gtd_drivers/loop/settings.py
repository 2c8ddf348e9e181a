"""The settings of a run: each comes from an option, else from `GTD_LOOP_<NAME>`, else from `loop:` in the config."""

import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple, get_args

import gtd
from gtd_drivers.agents import Permissions
from gtd_drivers.record.option_names import MAX_COST, MAX_TURNS, SCRIPT_TIMEOUT, TURN_TIMEOUT


class Limits(NamedTuple):
    """Dollars and agent turns for a whole process, and seconds for one turn or script; None leaves one as it is set."""

    cost: Decimal | float | None = None
    turns: int | None = None
    turn_timeout: float | None = None
    script_timeout: float | None = None


class Settings(NamedTuple):
    """The settings that hold, and for each that is not the default, the option, variable or line that set it."""

    origins: Mapping[str, str]
    agent: str | Mapping[str, str] | None = None
    """A name, or one for each tier."""
    permissions: Permissions = "edit"
    max_cost: Decimal = Decimal(100)
    max_turns: int = 100
    turn_timeout: float = 3600
    script_timeout: float = 1800
    setup: str | None = None
    """The command that prepares a new worktree of a fleet."""
    notify: str | None = None
    """The command that is told when a run stops or waits."""
    model: str | None = None
    """What stands in for every state's model in this run."""


class _ValueKind(NamedTuple):
    expected: str
    pattern: str
    convert: Callable[[str], object]


_NUMBER = r"([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]{1,2})?"
_SECONDS = _ValueKind("a number of seconds above 0", rf"(?=[0.]*[1-9]){_NUMBER}", float)
_COMMAND = _ValueKind("a command", "(?s:.*)", str)
_KINDS = {
    "agent": _ValueKind("an agent's name, or a map from tiers to names", ".+", str),
    "permissions": _ValueKind(" or ".join(get_args(Permissions)), "|".join(get_args(Permissions)), str.lower),
    "max_cost": _ValueKind("a number of dollars, such as 20 or 2.50", _NUMBER, Decimal),
    "max_turns": _ValueKind("a whole number", "[0-9]{1,18}", int),
    "turn_timeout": _SECONDS,
    "script_timeout": _SECONDS,
    "setup": _COMMAND,
    "notify": _COMMAND,
}
_AGENTS_KEY = "agents"
_ARGUMENTS = "--agent", "--permissions", MAX_COST, MAX_TURNS, TURN_TIMEOUT, SCRIPT_TIMEOUT


def resolve(
    config: gtd.Config,
    env: Mapping[str, str],
    *,
    agent: str | Mapping[str, str] | None = None,
    model: str | None = None,
    permissions: str | None = None,
    limits: Limits = Limits(),  # noqa: B008
) -> Settings:
    """Return the settings that hold; a bad value is an error even where another one overrides it."""
    if model is not None and not model.strip():
        raise gtd.UsageError("the model's name is empty")
    found = _configured(config.loop)
    for name in _KINDS:
        variable = f"GTD_LOOP_{name.upper()}"
        if text := env.get(variable, "").strip():
            found[name] = _parse(name, text, variable), variable
    for name, argument, value in zip(_KINDS, _ARGUMENTS, (agent, permissions, *limits), strict=False):
        if value is not None:
            found[name] = value if isinstance(value, Mapping) else _parse(name, str(value), argument), argument
    origins = {name: origin for name, (_, origin) in found.items()}
    return Settings(origins, model=model, **{name: value for name, (value, _) in found.items()})


def _configured(section: Mapping[str, gtd.Setting]) -> dict[str, tuple[Any, str]]:
    # `maxCost` is the spelling of the other config keys and `max-cost` that of the option; people type either.
    names = {_letters(name): name for name in _KINDS}
    found = {}
    findings = []
    for key, (value, origin) in section.items():
        name = names.get(_letters(key))
        if not name and key != _AGENTS_KEY:
            findings.append(f"{origin}: unknown key {key!r}; the keys are {', '.join(_keys())}")
        elif name and value is not None:
            try:
                found[name] = _parse(name, value, f"{origin}: {key}"), origin
            except gtd.UsageError as error:
                findings.append(error.message)
    if findings:
        raise gtd.ConfigError("loop config:" + "".join(f"\n  - {finding}" for finding in findings))
    return found


def _parse(name: str, value: object, origin: str) -> object:
    kind = _KINDS[name]
    if name == "agent" and isinstance(value, Mapping) and all(isinstance(each.value, str) for each in value.values()):
        return {tier: _parse(name, each.value, f"{origin}.{tier}") for tier, each in value.items()}
    if isinstance(value, str) and re.fullmatch(kind.pattern, value.strip(), re.IGNORECASE):
        return kind.convert(value.strip())
    typed = repr(value) if isinstance(value, str) else "a list or a mapping"
    raise gtd.UsageError(f"{origin} must be {kind.expected}, not {typed}")


def _letters(key: str) -> str:
    return re.sub("[-_]", "", key).lower()


def _keys() -> list[str]:
    return sorted([_AGENTS_KEY, *(re.sub("_(.)", lambda found: found[1].upper(), name) for name in _KINDS)])
