"""What `loop.agents` in the config says about each agent."""

from collections.abc import Mapping
from typing import NamedTuple

import gtd
from gtd_drivers.agents.prices import ANY_MODEL, Rates
from gtd_drivers.agents.usage import parse_dollars

CLIENTS = ("claude", "codex", "gemini", "opencode")
_CLIENT_KEYS = ("command", "models", "allow", "prices")
# Claude Code prices every model itself, and Codex has a sandbox in place of a list of commands.
_KEYS = dict.fromkeys(CLIENTS, _CLIENT_KEYS) | {
    "claude": ("command", "models", "allow"),
    "codex": ("command", "models", "prices"),
    "bash": ("models",),
}
_GENERIC_KEYS = ("command", "create", "resume", "model", "models", "cost", "wrongSession")
_ACP_KEYS = ("acp", "models", "allow", "prices")
_RATES = ("input", "output", "cached", "cacheWrite")


class AgentConfig(NamedTuple):
    """What the config says under one agent's name."""

    command: tuple[str, ...] = ()
    create: tuple[str, ...] = ()
    resume: tuple[str, ...] = ()
    model: tuple[str, ...] = ()
    models: Mapping[str, str] | None = None
    cost: str | None = None
    wrong_session: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    acp: tuple[str, ...] = ()
    prices: Mapping[str, Rates] | None = None


def read_agents(settings: gtd.Setting | None) -> dict[str, AgentConfig]:
    """Return each agent's config by its name, or raise ConfigError."""
    return {name: _entry(name, setting) for name, setting in _mapping(settings, "loop.agents").items()}


def _entry(name: str, setting: gtd.Setting) -> AgentConfig:
    where = f"loop.agents.{name}"
    fields = {key: value for key, value in _mapping(setting, where).items() if value.value is not None}
    keys = _ACP_KEYS if "acp" in fields and name != "bash" else _KEYS.get(name, _GENERIC_KEYS)
    if unknown := [f"{value.origin}: unknown key {where}.{key}" for key, value in fields.items() if key not in keys]:
        raise gtd.ConfigError("\n".join(unknown), f"The keys of this agent are: {', '.join(keys)}.")

    def words(key: str) -> tuple[str, ...]:
        return _words(fields[key], f"{where}.{key}") if key in fields else ()

    models = _mapping(fields.get("models"), f"{where}.models")
    entry = AgentConfig(
        words("command"),
        words("create"),
        words("resume"),
        words("model"),
        {tier: _text(model, f"{where}.models.{tier}") for tier, model in models.items()},
        _text(fields["cost"], f"{where}.cost") if "cost" in fields else None,
        words("wrongSession"),
        words("allow"),
        words("acp"),
        _prices(fields["prices"], f"{where}.prices") if "prices" in fields else None,
    )
    if name not in _KEYS and not (entry.command or entry.acp):
        hint = "Give it one, as in `command: [my-agent]` or `acp: [my-agent, --acp]`."
        raise gtd.ConfigError(f"{setting.origin}: {where} has no command", hint)
    for key in ("wrongSession", "allow"):
        if not all(map(str.strip, words(key))):
            raise gtd.ConfigError(f"{fields[key].origin}: {where}.{key} holds an empty text, which matches anything")
    return entry


def _prices(setting: gtd.Setting, where: str) -> dict[str, Rates]:
    """Read either the rates of all the agent's models, or a map from a model to its rates."""
    fields = _mapping(setting, where)
    if any(isinstance(value.value, Mapping) for value in fields.values()):
        return {model: _rates(rates, f"{where}.{model}") for model, rates in fields.items()}
    return {ANY_MODEL: _rates(setting, where)}


def _rates(setting: gtd.Setting, where: str) -> Rates:
    hint = "Give the dollars for a million tokens, as in `{input: 2, cached: 0.2, output: 10}`."
    amounts = {}
    for key, (value, origin) in _mapping(setting, where).items():
        if key not in _RATES:
            raise gtd.ConfigError(f"{origin}: unknown key {where}.{key}; the keys are {', '.join(_RATES)}", hint)
        if (amount := parse_dollars(value)) is None:
            raise gtd.ConfigError(f"{origin}: {where}.{key} must be a number of dollars", hint)
        amounts[key] = amount
    if not {"input", "output"} <= amounts.keys():
        raise gtd.ConfigError(f"{setting.origin}: {where} needs both `input` and `output`", hint)
    return Rates(amounts["input"], amounts["output"], amounts.get("cached"), amounts.get("cacheWrite"))


def _mapping(setting: gtd.Setting | None, where: str) -> Mapping[str, gtd.Setting]:
    if setting is None or setting.value is None:
        return {}
    if not isinstance(setting.value, Mapping):
        raise gtd.ConfigError(f"{setting.origin}: {where} must be a mapping")
    return setting.value


def _words(setting: gtd.Setting, where: str) -> tuple[str, ...]:
    if not isinstance(setting.value, tuple):
        raise gtd.ConfigError(f"{setting.origin}: {where} must be a list", "No shell splits it: write `[one, two]`.")
    if odd := next((item for item in setting.value if not isinstance(item.value, str)), None):
        raise gtd.ConfigError(
            f"{odd.origin}: every item of {where} must be text", 'Quote a placeholder, as in "{session}".'
        )
    return tuple(str(item.value) for item in setting.value)


def _text(setting: gtd.Setting, where: str) -> str:
    if not (isinstance(setting.value, str) and setting.value.strip()):
        raise gtd.ConfigError(f"{setting.origin}: {where} must be a name")
    return setting.value.strip()
