"""What tokens cost, for agents that report no dollars."""

import re
from collections.abc import Mapping
from decimal import Decimal
from functools import cache
from typing import NamedTuple

import gtd
from gtd_drivers.agents.usage import parse_dollars

ANY_MODEL = "*"


class Rates(NamedTuple):
    """Dollars for a million tokens. Reading the cache and writing it cost as much as other input unless given."""

    input: Decimal
    output: Decimal
    cached: Decimal | None = None
    cache_write: Decimal | None = None


class TokenUse(NamedTuple):
    """Tokens by the rate that they are charged at; `input` includes the last two."""

    input: int
    output: int
    cached: int = 0
    cache_write: int = 0


class Prices(NamedTuple):
    """The user's `own` rates by model, ahead of the list prices; `family` matches the models that a client picks."""

    own: Mapping[str, Rates]
    family: str | None = None

    def rates(self, model: str | None) -> Rates | None:
        return self.own.get(model or "") or self.own.get(ANY_MODEL) or (_list_price(model) if model else None)

    def estimate(self, tokens: TokenUse, model: str | None, *, named: bool = True) -> gtd.Usage:
        """Price tokens. An unknown model that the client picked, and the user never `named`, counts as its dearest."""
        rates = self.rates(model) or (_dearest(self.family) if self.family and not named else None)
        return gtd.Usage(rates and _cost(tokens, rates), gtd.Tokens(tokens.input, tokens.output), model)


def _cost(tokens: TokenUse, rates: Rates) -> Decimal | None:
    fresh = max(tokens.input - tokens.cached - tokens.cache_write, 0)
    counts = (fresh, tokens.output, tokens.cached, tokens.cache_write)
    charges = (count * (rates.input if rate is None else rate) for count, rate in zip(counts, rates, strict=True))
    return parse_dollars(sum(charges) / Decimal(1_000_000))


@cache
def _list_price(model: str) -> Rates | None:
    from genai_prices import Usage, calc_price

    def rate(**tokens: int) -> Decimal:
        # Asked of one token, since the sum of many requests would count as one long request, which costs more.
        return calc_price(Usage(**tokens), model.rpartition("/")[2]).total_price * 1_000_000

    try:
        return Rates(
            rate(input_tokens=1),
            rate(output_tokens=1),
            rate(input_tokens=1, cache_read_tokens=1),
            rate(input_tokens=1, cache_write_tokens=1),
        )
    except LookupError:
        return None


@cache
def _dearest(family: str) -> Rates | None:
    from genai_prices.data_snapshot import get_snapshot

    names = {model.id for provider in get_snapshot().providers for model in provider.models}
    known = (_list_price(name) for name in sorted(names) if re.fullmatch(family, name))
    return max(filter(None, known), key=lambda rates: (rates.output, rates.input), default=None)
