"""The Claude Code adapter, and through it the runner that all clients share."""

from datetime import UTC, datetime
from decimal import Decimal

import anyio
import pytest

import gtd
from gtd_drivers.agents import Claude, Failure, Result, Said, Spent, ToolEnded, ToolStarted
from tests.drivers.agents.processes import until
from tests.drivers.agents.stage import SESSION

UNKNOWN = "echo 'No conversation found with session ID: x' >&2; exit 1"
IN_USE = "echo 'Error: Session ID x is already in use.' >&2; exit 1"


def by_model(cents, model="sonnet-5"):
    counts = {"inputTokens": 7, "cacheReadInputTokens": 2, "cacheCreationInputTokens": 1, "outputTokens": 1}
    return {model: {name: count * cents for name, count in counts.items()} | {"costUSD": cents / 100}}


def result(total=0, own=None, **fields):
    told = {} if own is None else {"model_usage_since_last_result": by_model(own)}
    spend = {"total_cost_usd": total / 100, "modelUsage": by_model(total) if total else {}}
    return {"type": "result", "subtype": "success", "is_error": False, **spend, **told, **fields}


def usage(cents):
    return gtd.Usage(Decimal(cents) / 100, gtd.Tokens(10 * cents, cents), "sonnet-5")


def says(*blocks, role="assistant"):
    return {"type": role, "message": {"content": blocks}}


def text(words):
    return {"type": "text", "text": words}


@pytest.mark.parametrize("backend", ["asyncio", "trio"])
def test_a_turn_is_shown_logged_and_charged(stage, backend):
    long = "a\u2028b" * 1_000_000
    stage.install("claude")
    stage.expect(
        "a warning, not JSON",
        says({"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "ls"}}),
        says({"type": "tool_result", "tool_use_id": "t", "is_error": True}, text("not its words"), role="user"),
        says(text(long)),
        result(3, 3),
        then="echo grumble >&2",
    )
    assert anyio.run(Claude().run, stage.task("-Go"), backend=backend) == Result(usage(3))
    assert stage.shown == [ToolStarted("t", "Bash", "ls"), ToolEnded("t", "Bash", failed=True), Said(long)]
    assert stage.calls[0].stdin == "-Go"
    assert b"a warning" in stage.log
    assert b"grumble" in stage.log


@pytest.mark.parametrize(("asked", "given"), [("smart", "opus"), ("base", "mine"), ("haiku", "haiku")])
def test_tiers_become_models_and_other_names_pass(stage, asked, given):
    stage.expect(result())
    stage.run(Claude(models={"base": "mine"}), model=asked)
    assert stage.calls[0].after("--model") == given


def test_edit_grants_the_tests_but_not_the_shell(stage):
    stage.expect(result())
    stage.run(Claude(allow=["make lint"]), test_command="ruff check && pytest", budget=Decimal("1E+1"))
    call = stage.calls[0]
    assert (call.after("--permission-mode"), call.after("--max-budget-usd")) == ("acceptEdits", "10")
    assert {"Bash(ruff check *)", "Bash(pytest *)", "Bash(git diff *)", "Bash(make lint *)"} <= set(call.argv)
    assert not {"Bash", "Bash(git *)", "--model"} & set(call.argv)


def test_a_resumed_turn_is_charged_the_growth_of_the_total(stage):
    for event in (result(10), result(30), result(30, is_error=True), result(37, own=2), result(4)):
        stage.expect(event)
    costs = [stage.run(Claude(), resume=bool(turn)).usage for turn in range(5)]
    # The fourth includes a killed call's spend, and before the fifth the client began to count anew.
    assert costs == [usage(10), usage(20), usage(0), usage(7), usage(4)]


@pytest.mark.parametrize("ledger", [None, "{", "[]", f'{{"claude {SESSION}": {{"id": "{SESSION}", "total": 3}}}}'])
def test_without_the_earlier_total_only_what_the_client_ascribes_counts(stage, ledger):
    if ledger:
        (stage.git_dir / "gtd-sessions.json").write_text(ledger)
    stage.expect(result(50, own=2), says(text("and")), result(53, own=3))
    assert stage.run(Claude(), resume=True).usage == usage(5)


def test_a_total_with_nothing_to_subtract_is_unknown(stage):
    stage.expect(result(50))
    assert stage.run(Claude(), resume=True).usage == gtd.Usage()


def test_an_unknown_session_is_created_and_one_in_use_is_resumed(stage):
    stage.expect(result(is_error=True, subtype="error_during_execution"), then=UNKNOWN)
    stage.expect(result(5))
    stage.expect(then=IN_USE)
    stage.expect(result(7))
    assert [stage.run(Claude(), resume=hint)[:2] for hint in (True, False)] == [(usage(5), None), (usage(2), None)]
    flags = [call.argv[call.argv.index(SESSION) - 1] for call in stage.calls]
    assert flags == ["--resume", "--session-id", "--session-id", "--resume"]


@pytest.mark.parametrize(("events", "then"), [([], "exit 1"), ([says(text("working"))], UNKNOWN)])
def test_no_other_failure_is_tried_again(stage, events, then):
    stage.expect(*events, then=then)
    stage.expect(result())
    assert stage.run(Claude(), resume=True).failure.kind == "crashed"
    assert len(stage.calls) == 1


@pytest.mark.parametrize(
    ("error", "fields", "kind"),
    [
        ("authentication_failed", {}, "auth"),
        ("billing_error", {}, "billing"),
        ("rate_limit", {}, "transient"),
        ("server_error", {}, "transient"),
        ("invalid_request", {"api_error_status": 404}, "model"),
        ("invalid_request", {"api_error_status": 400}, "error"),
        ("", {"subtype": "error_max_budget_usd"}, "budget"),
    ],
)
def test_an_error_result_fails_even_at_exit_0_and_whatever_its_text_says(stage, error, fields, kind):
    stage.expect({"type": "assistant", "error": error}, result(2, 2, is_error=True, result="429 limit", **fields))
    assert stage.run(Claude())[:2] == (usage(2), Failure(kind, "429 limit"))


@pytest.mark.parametrize(
    ("status", "kind", "resets"),
    [("rejected", "usage-limit", datetime(2033, 5, 18, 3, 33, 20, tzinfo=UTC)), ("allowed", "transient", None)],
)
def test_a_usage_limit_carries_its_reset_time(stage, status, kind, resets):
    limit = {"type": "rate_limit_event", "rate_limit_info": {"status": status, "resetsAt": 2_000_000_000}}
    stage.expect(limit, {"type": "assistant", "error": "rate_limit"}, result(is_error=True, result="no"))
    assert stage.run(Claude()).failure == Failure(kind, "no", resets)


@pytest.mark.parametrize("events", [[], [says(text("hm"))], [result(), says(text("one more thing"))]])
def test_no_final_result_is_a_failure_at_exit_0(stage, events):
    stage.expect(*events, then="echo last words >&2")
    failure = Failure("crashed", "the agent gave no result and exited with status 0:\nlast words")
    assert stage.run(Claude()).failure == failure


@pytest.mark.parametrize(
    ("tool", "command", "denied"), [("Write", "", True), ("Bash", "rm a", True), ("Bash", "curl x", False)]
)
def test_only_a_denied_change_is_a_denied_edit(stage, tool, command, denied):
    stage.expect(result(permission_denials=[{"tool_name": tool, "tool_input": {"command": command}}]))
    assert stage.run(Claude()).edit_denied is denied


def test_a_client_that_does_not_exit_after_its_result_has_still_succeeded(stage):
    stage.expect(result(1, 1), then="sleep 1000")
    assert stage.run(Claude(), grace=0.1)[:2] == (usage(1), None)


def test_a_client_that_has_gone_is_a_failure(stage):
    failure = anyio.run(Claude().run, stage.task()).failure
    assert failure.kind == "crashed"
    assert "cannot start claude" in failure.message


@pytest.mark.parametrize("backend", ["asyncio", "trio"])
def test_a_cancelled_turn_reports_what_it_spent_and_is_not_charged_twice(stage, backend):
    last_words = '{"type": "result", "is_error": true, "total_cost_usd": 0.25}'
    stage.install("claude")
    stage.expect(then=f"bye() {{ echo '{last_words}'; exit; }}; trap bye INT; touch up; while :; do sleep 0.02; done")
    stage.expect(result(30))

    async def interrupt():
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(Claude().run, stage.task(grace=60))
            await until((stage.worktree / "up").exists)
            tasks.cancel_scope.cancel()

    anyio.run(interrupt, backend=backend)
    assert stage.activities == [Spent(gtd.Usage(Decimal("0.25")))]
    assert stage.run(Claude(), resume=True).usage.cost == Decimal("0.05")


def test_a_result_does_not_excuse_a_failing_exit(stage):
    stage.expect(result(), then="echo fatal >&2; exit 1")
    assert stage.run(Claude()).failure[:2] == ("crashed", "the agent exited with status 1:\nfatal")


def test_a_version_that_keeps_no_totals_is_charged_for_every_call(stage):
    for _ in range(2):
        stage.expect({"type": "system", "subtype": "init", "claude_code_version": "2.1.274"}, result(50))
    assert stage.run(Claude()).usage == usage(50)
    assert stage.run(Claude(), resume=True).usage == usage(50)


def test_a_denial_counts_even_if_the_result_leaves_it_out(stage):
    stage.expect({"type": "system", "subtype": "permission_denied", "tool_name": "Write"}, result())
    assert stage.run(Claude()).edit_denied


TOO_LONG = ({"type": "assistant", "error": "invalid_request"}, result(is_error=True, result="Prompt is too long"))


def test_a_rejected_history_gives_way_to_one_new_conversation_that_is_told_the_task(stage):
    stage.expect(*TOO_LONG)
    stage.expect(result(2, 2))
    stage.expect(result(3, 1))
    assert stage.run(Claude(), prompt="Mend.", cold_prompt="Task. Mend.", resume=True) == Result(usage(2))
    assert "(Prompt is too long), so a new one begins" in stage.shown[0].message
    stage.run(Claude(), resume=True)
    assert [call.stdin for call in stage.calls[:2]] == ["Mend.", "Task. Mend."]
    assert stage.calls[2].after("--resume") == stage.calls[1].after("--session-id") != SESSION


def test_the_old_conversation_is_kept_if_a_new_one_is_rejected_too(stage):
    for _ in range(3):
        stage.expect(*TOO_LONG)
    assert stage.run(Claude(), resume=True).failure.message == "Prompt is too long"
    assert len(stage.calls) == 2
    stage.run(Claude(), resume=True)
    assert stage.calls[2].after("--resume") == SESSION


def test_a_resume_that_fails_a_second_time_for_no_known_cause_gives_way_and_both_calls_are_charged(stage):
    stage.expect(says(text("hm")), result(1, 1, is_error=True))
    stage.expect(says(text("hm")), result(3, 2, is_error=True))
    stage.expect(result(4, 4))
    assert stage.run(Claude(), resume=True).failure.kind == "error"
    assert stage.run(Claude(), resume=True) == Result(usage(6))
    assert stage.activities[-1] == Spent(usage(6))


def test_a_lost_conversation_is_told_the_task_too(stage):
    stage.expect(then=UNKNOWN)
    stage.expect(result())
    stage.run(Claude(), prompt="Mend.", cold_prompt="Task. Mend.", resume=True)
    assert stage.calls[1].stdin == "Task. Mend."


def test_a_rejection_that_extra_usage_covers_is_no_usage_limit(stage):
    limit = {"status": "rejected", "resetsAt": 2_000_000_000, "overageStatus": "allowed"}
    failed = {"type": "assistant", "error": "rate_limit"}, result(is_error=True, result="no")
    stage.expect({"type": "rate_limit_event", "rate_limit_info": limit}, *failed)
    assert stage.run(Claude()).failure == Failure("transient", "no")


@pytest.mark.parametrize(("own", "limits"), [("", "1800000 1800000"), ("7200000", "1800000 7200000")])
def test_its_shell_may_take_as_long_as_the_suite_or_as_the_user_allows(stage, own, limits):
    stage.env["BASH_MAX_TIMEOUT_MS"] = own
    stage.expect(result(), then='printf "$BASH_DEFAULT_TIMEOUT_MS $BASH_MAX_TIMEOUT_MS" >limits')
    stage.run(Claude(), script_timeout=1800)
    assert (stage.worktree / "limits").read_text() == limits
