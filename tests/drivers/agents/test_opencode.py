import json
from decimal import Decimal

import pytest

import gtd
from gtd_drivers.agents import Opencode, Rates, ToolEnded, ToolStarted


def step(reason, cost=0.1):
    tokens = {"input": 7, "output": 1, "reasoning": 1, "cache": {"read": 2, "write": 1}}
    return {"type": "step_finish", "sessionID": "ses_1", "part": {"reason": reason, "cost": cost, "tokens": tokens}}


def test_steps_add_up_and_its_own_session_is_resumed(stage):
    stage.expect(step("tool-calls"), step("stop", 0.1 + 0.2))
    stage.expect(step("stop"))
    agent = Opencode(models={"smart": "a/b"})
    assert stage.run(agent, model="smart")[:2] == (gtd.Usage(Decimal("0.4"), (20, 4), "a/b"), None)
    assert stage.run(agent, model="base").usage.cost == Decimal("0.1")
    first, second = stage.calls
    assert (first.after("-m"), first.after("--dir"), second.after("-s")) == ("a/b", str(stage.worktree), "ses_1")
    assert "-m" not in second.argv


def test_a_turn_cut_short_by_a_rejection_is_no_success(stage):
    state = {"status": "error", "input": {"filePath": "/a"}, "error": "The user rejected permission to use it"}
    stage.expect({"type": "tool_use", "part": {"callID": "c", "tool": "write", "state": state}}, step("tool-calls"))
    result = stage.run(Opencode())
    assert (result.failure.kind, result.edit_denied, result.usage.cost) == ("crashed", True, Decimal("0.1"))
    assert stage.shown == [ToolStarted("c", "write", "/a", ("/a",)), ToolEnded("c", "write", failed=True)]


@pytest.mark.parametrize(
    ("name", "data", "kind"),
    [
        ("APIError", {"statusCode": 401, "isRetryable": False}, "auth"),
        ("APIError", {"isRetryable": True}, "transient"),
        ("ProviderAuthError", {}, "auth"),
        ("UnknownError", {}, "error"),
    ],
)
def test_an_error_event_fails_the_turn(stage, name, data, kind):
    stage.expect({"type": "error", "error": {"name": name, "data": {"message": "no", **data}}}, step("stop"))
    assert stage.run(Opencode()).failure[:2] == (kind, "no")


def test_edit_denies_the_shell_before_it_allows_anything(stage):
    stage.expect(step("stop"), then='echo "$OPENCODE_PERMISSION" >rules')
    stage.run(Opencode(), test_command="pytest", steering=(".gtd",))
    rules = json.loads((stage.worktree / "rules").read_text())["bash"]
    assert next(iter(rules.items())) == ("*", "deny")
    assert rules["pytest *"] == rules["rm .gtd/*"] == "allow"
    assert "rm .gtd*" not in rules


START = {"type": "step_start"}


def test_it_is_waited_for_after_a_step_that_looks_like_the_last(stage):
    stage.expect(step("stop"), then=f"sleep 0.3; echo '{json.dumps(START)}'; echo '{json.dumps(step('stop'))}'")
    result = stage.run(Opencode(), grace=0.05)
    assert (result.failure, result.usage.cost) == (None, Decimal("0.2"))


@pytest.mark.parametrize(("after", "kind"), [([START, step("stop")], None), ([], "crashed")])
def test_an_overflow_is_got_over_only_if_the_work_goes_on_after_the_summary(stage, after, kind):
    overflow = {"type": "error", "error": {"name": "ContextOverflowError", "data": {"message": "too long"}}}
    go_on = {"type": "text", "part": {"synthetic": True, "text": "Continue"}}
    stage.expect(overflow, START, step("stop"), go_on, *after, then="exit 1")
    failure = stage.run(Opencode()).failure
    assert (failure and failure.kind) == kind


def test_subagents_that_cannot_be_counted_are_owned_up_to(stage):
    stage.expect({"type": "tool_use", "part": {"callID": "c", "tool": "task", "state": {}}}, step("stop"))
    stage.expect(then="exit 1")
    assert stage.run(Opencode()).failure is None
    assert "subagents spent" in stage.shown[-1].message


def test_a_model_that_it_has_no_price_for_is_announced_once_or_priced_by_the_user(stage):
    for _ in range(3):
        stage.expect(step("stop", 0))
    agent = Opencode()
    stage.run(agent)
    assert "only the turn limit holds opencode" in stage.shown[0].message
    stage.run(agent)
    assert stage.shown == []
    priced = stage.run(Opencode(prices={"*": Rates(Decimal(10**6), Decimal(0), cached=Decimal(0))}))
    assert (priced.usage.cost, priced.estimated, stage.shown) == (8, True, [])
