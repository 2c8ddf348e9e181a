from decimal import Decimal

import pytest

from gtd_drivers.agents.prices import Prices, Rates, TokenUse

MILLION = 1_000_000


@pytest.mark.parametrize(
    ("model", "tokens", "cost"),
    [
        ("gpt-5.2", TokenUse(3 * MILLION, MILLION, cached=2 * MILLION), "16.1"),
        ("openai/gpt-5.2", TokenUse(MILLION, 0), "1.75"),
        # Many short requests do not pay the rate of one long request.
        ("gpt-5.5", TokenUse(10 * MILLION, 0), "50"),
        ("claude-haiku-4-5", TokenUse(MILLION, 0, cache_write=MILLION), "1.25"),
    ],
)
def test_each_kind_of_token_has_its_list_price(model, tokens, cost):
    assert Prices({}).estimate(tokens, model).cost == Decimal(cost)


def test_the_users_rates_come_first_and_a_cache_without_a_rate_costs_as_input():
    prices = Prices({"gpt-5.2": Rates(Decimal(1), Decimal(0)), "*": Rates(Decimal(2), Decimal(0))})
    tokens = TokenUse(MILLION, 0, cached=MILLION // 2)
    assert [prices.estimate(tokens, model).cost for model in ("gpt-5.2", "gpt-5.5", None)] == [1, 2, 2]


def test_an_unknown_model_is_guessed_at_only_if_the_client_picked_it():
    prices, tokens = Prices({}, r"gpt-5\.[25]"), TokenUse(MILLION, 0)
    assert prices.estimate(tokens, "heron-1", named=False).cost == 5
    assert prices.estimate(tokens, "heron-1").cost is None
