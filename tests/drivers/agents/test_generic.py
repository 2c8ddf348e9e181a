from decimal import Decimal

import pytest

from gtd_drivers.agents import Generic, Recipe, Result
from tests.drivers.agents.stage import SESSION

RECIPE = Recipe(
    command=["mine", "$HOME; *", "{other}"],
    create=["--new={session}"],
    resume=["--old", "{session}"],
    model=["-m", "{model}"],
    cost="totals.0.usd",
    wrong_session=["no such chat"],
)


def test_arguments_are_filled_in_once_and_see_no_shell(stage):
    stage.expect()
    stage.expect(then="echo no such chat >&2; exit 1")
    stage.expect()
    assert stage.run(Generic("mine", RECIPE), model="{session}") == Result()
    assert stage.run(Generic("mine", RECIPE), model="smart", resume=True).failure is None
    assert [call.argv for call in stage.calls] == [
        ["$HOME; *", "{other}", f"--new={SESSION}", "-m", "{session}"],
        ["$HOME; *", "{other}", "--old", SESSION],
        ["$HOME; *", "{other}", f"--new={SESSION}"],
    ]


def test_the_prompt_is_on_stdin_and_in_a_file(stage):
    stage.expect(then='cp "$1" copy')
    stage.run(Generic("mine", Recipe(["mine", "{promptFile}"])), prompt="é")
    assert stage.calls[0].stdin == (stage.worktree / "copy").read_text() == "é"


@pytest.mark.parametrize(
    "lines",
    [
        ["hello", '{"totals": [{"usd": 0.1}]}', '{"totals": [{"usd": 0.25}]}', '{"totals": []}'],
        ["{", '  "totals": [{"usd": "0.25"}]', "}"],
    ],
)
def test_the_last_cost_in_its_json_counts_even_when_it_fails(stage, lines):
    stage.expect(*lines, then="echo sorry >&2; exit 3")
    result = stage.run(Generic("mine", RECIPE))
    assert result.usage.cost == Decimal("0.25")
    assert result.failure.message == "the agent exited with status 3:\nsorry"
