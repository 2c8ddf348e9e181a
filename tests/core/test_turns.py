from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gtd import Tokens, Usage, UsageError
from gtd.core import turns
from gtd.core.usage import by_model, checked
from gtd.core.values import Commit

NAMES = st.text("abXY09_-", min_size=1, max_size=8)
STATES = st.lists(NAMES, min_size=1, max_size=3).map(".".join)
LINES = st.text(st.characters(codec="utf-8", exclude_characters="\n\r\0"))
COUNTS = st.integers(0, 10**12)
COSTS = st.decimals(0, 10**9, places=8).map(abs)
USAGES = st.builds(Usage, st.none() | COSTS, st.none() | st.builds(Tokens, COUNTS, COUNTS), st.none() | LINES)


def commit(message):
    return Commit("1" * 40, "2" * 40, ("3" * 40,), 0, message)


@given(NAMES, STATES, STATES, USAGES, st.dictionaries(NAMES, LINES))
def test_a_turn_reads_back_as_it_was_written(actor, source, target, usage, variables):
    usage = checked(usage)
    trailers = [*turns.usage_trailers(usage), *((turns.VAR, f"{name}={value}") for name, value in variables.items())]
    turn = turns.parse_turn(commit(turns.message(turns.subject(actor, source, target), trailers)), {actor})
    assert (turn.actor, turn.source, turn.target, turn.vars or {}) == (actor, source, target, variables)
    assert turn.usage == (Usage() if usage.cost is None and usage.tokens is None else usage)


@given(st.text().filter(str.strip) | st.just("gtd(agent): a → b") | st.just(f"x\n\nGtd-History: {'b' * 40}"))
def test_a_squash_is_known_and_is_no_turn_whatever_its_message(text):
    squash = commit(turns.message(text, [(turns.HISTORY, "a" * 40)]))
    assert (turns.squashed_tip(squash), turns.parse_turn(squash, None)) == ("a" * 40, None)


@given(st.lists(st.tuples(st.sampled_from([turns.COST, turns.TOKENS, turns.VAR, turns.REVIEW_BASE]), LINES)))
def test_malformed_trailers_never_unmake_a_turn(trailers):
    turn = turns.parse_turn(commit(turns.message("gtd(agent): a → b", trailers)), {"agent"})
    assert turn.target == "b"
    assert turn.usage.cost is None or turn.usage.cost >= 0


@pytest.mark.parametrize(
    "subject",
    [
        "gtd(docs): a",
        "gtd(agent): fix typo",
        "gtd(agent): a -> b",
        'Revert "gtd(agent): a"',
        "fixup! gtd(agent): a",
        "",
    ],
)
def test_a_subject_that_only_resembles_a_turn_is_none(subject):
    assert turns.parse_turn(commit(subject), {"agent"}) is None


@pytest.mark.parametrize("cost", ["-1", "NaN", "Infinity", "1e99", "1e-99"])
def test_a_cost_that_would_not_read_back_is_a_usage_error(cost):
    with pytest.raises(UsageError):
        checked(Usage(Decimal(cost)))


def test_usage_adds_up_by_model_with_the_dearest_first():
    spent = [Usage(Decimal("0.1"), None, "a"), Usage(Decimal(1)), Usage(Decimal("0.2"), Tokens(1, 2), "a"), Usage()]
    assert by_model(spent) == (Usage(Decimal(1), None, "unspecified"), Usage(Decimal("0.3"), Tokens(1, 2), "a"))
