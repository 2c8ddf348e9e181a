"""Arithmetic on spend, in which unknown is not zero."""

from decimal import Decimal, InvalidOperation

import gtd

# No turn costs this much, and an absurd exponent would make later sums and messages absurd too.
_MAX_DOLLARS = 10**9


def parse_dollars(value: object) -> Decimal | None:
    """Return the amount that a number or its text stands for, or None if it is no amount of money."""
    try:
        amount = Decimal(str(value))
    except InvalidOperation:
        return None
    if not (amount.is_finite() and 0 <= amount < _MAX_DOLLARS):
        return None
    # Clients add in binary floating point, and so report 0.30000000000000004.
    return Decimal(f"{round(amount.copy_abs(), 10).normalize():f}")


def count(fields: object, *names: str) -> int:
    """Return the sum of those of a JSON object's fields that are counts."""
    values = [fields.get(name) for name in names] if isinstance(fields, dict) else []
    return sum(value for value in values if isinstance(value, int) and value > 0)


def own_usage(told: gtd.Usage, total: gtd.Usage | None, before: gtd.Usage | None) -> gtd.Usage:
    """Return one call's spend from what the client ascribed to it and the session's total after and before."""
    if total is None or before is None:
        return told
    old, new = before.tokens or gtd.Tokens(0, 0), total.tokens or gtd.Tokens(0, 0)
    if (total.cost or 0) < (before.cost or 0) or new.input < old.input or new.output < old.output:
        # The client has begun to count anew.
        return own_usage(told, total, gtd.Usage())
    growth = gtd.Usage(
        None if total.cost is None else total.cost - (before.cost or 0),
        total.tokens and gtd.Tokens(new.input - old.input, new.output - old.output),
        told.model or total.model,
    )
    # The growth is larger when it includes a killed call, whose spend no result has told.
    return max(growth, told, key=_size)


def _size(usage: gtd.Usage) -> tuple[Decimal, int]:
    return usage.cost or Decimal(), sum(usage.tokens or ())
