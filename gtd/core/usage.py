"""Costs and tokens: read from text, checked, and added up."""

import re
from collections.abc import Iterable
from decimal import Decimal

from gtd.core.values import Tokens, Turn, Usage
from gtd.errors import UsageError

UNSPECIFIED = "unspecified"


def parse_cost(text: str) -> Decimal | None:
    """Return the non-negative decimal number that the text spells, if it is one."""
    # The exponent is bounded because a cost is written out in full.
    return Decimal(text) if re.fullmatch(r"(\d{1,30}\.?\d{0,40}|\.\d{1,40})([eE][-+]?\d\d?)?", text, re.ASCII) else None


def parse_tokens(given: str, taken: str) -> Tokens | None:
    """Return the two counts, if both are whole numbers."""
    counts = (given.strip(), taken.strip())
    return Tokens(*map(int, counts)) if all(re.fullmatch(r"[0-9]{1,18}", count) for count in counts) else None


def format_cost(cost: Decimal) -> str:
    """Spell a cost with no exponent and no trailing zeros."""
    return f"{cost.normalize():f}"


def require_one_line(text: str, what: str) -> None:
    """Refuse text that would not come back from a trailer as it went in."""
    if re.search(r"[\n\r\0\ud800-\udfff]", text):
        raise UsageError(f"{what} must be one line of UTF-8 text")


def checked(usage: Usage) -> Usage:
    """Return a caller's usage as a trailer will hold it."""
    cost = None if usage.cost is None else parse_cost(str(usage.cost))
    if usage.cost is not None and (cost is None or parse_cost(format_cost(cost)) is None):
        raise UsageError(f"a cost must be a number that is not negative and has at most 30 digits, not {usage.cost}")
    if usage.tokens is not None and parse_tokens(*map(str, usage.tokens)) is None:
        raise UsageError("token counts must be whole numbers that are not negative")
    if usage.model is not None:
        require_one_line(usage.model, "a model's name")
    return Usage(cost, usage.tokens, (usage.model or "").strip() or None)


def add_usage(first: Usage, second: Usage) -> Usage:
    """Return what both spent, under the model of the dearer."""
    tokens = [usage.tokens for usage in (first, second) if usage.tokens]
    dearer, cheaper = sorted(
        (first, second), key=lambda usage: (usage.cost or 0, sum(usage.tokens or ())), reverse=True
    )
    return Usage(
        total_cost((first, second)),
        Tokens(*map(sum, zip(*tokens, strict=True))) if tokens else None,
        dearer.model or cheaper.model,
    )


def by_model(spent: Iterable[Usage]) -> tuple[Usage, ...]:
    """Add up what is known for each model, dearest first."""
    totals: dict[str, Usage] = {}
    for usage in spent:
        if usage.cost is not None or usage.tokens is not None:
            name = usage.model or UNSPECIFIED
            totals[name] = add_usage(totals.get(name) or Usage(), usage._replace(model=name))
    return tuple(sorted(totals.values(), key=lambda usage: (-(usage.cost or 0), usage.model)))


def total_cost(spent: Iterable[Usage]) -> Decimal | None:
    """Add up the costs that are known; None if there is none."""
    costs = [usage.cost for usage in spent if usage.cost is not None]
    return sum(costs, Decimal()) if costs else None


def has_landed(usage: Usage, spent_at: str | None, turns: Iterable[Turn]) -> bool:
    """Whether the turn after `spent_at` records this spending, which a killed driver may not have struck out."""
    return any(turn.usage == usage for turn in turns if spent_at in turn.commit.parents)
