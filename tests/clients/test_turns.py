"""The adapters against the real programs."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from gtd_drivers.agents import Said, Spent, ToolEnded, ToolStarted
from tests.clients.clients import only
from tests.clients.model import AT_ONCE, HANG_UP, Error, Reply, StreamFailure, tokens
from tests.drivers.agents.processes import alive

pytestmark = pytest.mark.full


def test_a_turn_writes_a_file_and_a_resumed_one_is_charged_only_its_own_share(client):
    first = client.turn(client.write("b.txt", "b\n"), "one\u2028two", prompt="Remember the heron.")
    assert (first.failure, first.edit_denied, first.usage.tokens) == (None, False, tokens(2))
    assert client.repo.git("status", "--porcelain") == "?? b.txt"
    assert client.repo.read("b.txt") == "b\n"
    shown = [activity for activity in client.activities if isinstance(activity, Said | ToolStarted | ToolEnded)]
    assert [type(activity) for activity in shown] == [ToolStarted, ToolEnded, Said]
    assert "b.txt" in shown[0].detail
    assert shown[0].writes == ("b.txt",)
    assert shown[1:] == [ToolEnded(shown[0].id, shown[0].name, failed=False), Said("one\u2028two")]

    second = client.turn(resume=True)
    assert (second.failure, second.usage.tokens) == (None, tokens(1))
    assert "heron" in client.model.last_heard
    assert first.usage.cost == 2 * second.usage.cost > 0
    assert first.estimated is second.estimated is (client.name in ("codex", "gemini"))


def test_a_lost_session_starts_anew_and_is_resumed_from_then_on(client):
    client.turn(prompt="Remember the heron.")
    client.forget()
    anew = client.turn(prompt="Remember the otter.", resume=True)
    assert (anew.failure, anew.usage.tokens) == (None, tokens(1))
    # The hint is wrong again, the other way round.
    again = client.turn(resume=False)
    assert (again.failure, again.usage.tokens) == (None, tokens(1))
    assert "otter" in client.model.last_heard
    assert "heron" not in client.model.last_heard


def test_a_rejected_key_is_a_failure_and_the_session_works_afterwards(client):
    client.never_retry()
    failed = client.turn(Error(401, {"type": "authentication_error", "message": "bad key"}))
    assert failed.failure.kind == "auth"
    assert not failed.usage.cost
    assert client.turn().failure is None


def test_a_server_error_is_transient(client):
    client.never_retry()
    failed = client.turn(Error(500, {"code": 500, "type": "api_error", "message": "oops"}, AT_ONCE))
    assert failed.failure.kind == "transient"


@pytest.mark.parametrize(
    ("client", "status", "error", "kind"),
    [
        ("claude", 400, {"type": "invalid_request_error", "message": "Your credit balance is too low"}, "billing"),
        ("claude", 404, {"type": "not_found_error", "message": "no such model"}, "model"),
        ("claude", 429, {"type": "rate_limit_error", "message": "slow down"}, "transient"),
        ("claude", 400, {"type": "invalid_request_error", "message": "429 rate limit"}, "error"),
        ("codex", 429, {"type": "insufficient_quota", "code": "insufficient_quota", "message": "none"}, "billing"),
        ("codex", 404, {"message": "no such model"}, "model"),
        ("codex", 429, {"message": "slow down"}, "transient"),
        ("codex", 503, {"code": "server_is_overloaded", "message": "busy"}, "transient"),
        ("codex", 400, {"code": "model_not_found", "message": "no such model"}, "model"),
        ("gemini", 400, {"code": 400, "message": "API key not valid. Please pass a valid API key."}, "auth"),
        ("opencode", 404, {"type": "not_found_error", "message": "no such model"}, "model"),
    ],
    indirect=["client"],
)
def test_api_errors_are_told_apart(client, status, error, kind):
    client.never_retry()
    assert client.turn(Error(status, error, AT_ONCE)).failure.kind == kind


@pytest.mark.parametrize("hours", [0, 50])
@only("claude", "codex")
def test_a_plan_limit_says_when_it_resets(client, hours):
    client.never_retry()
    resets = int(time.time()) + hours * 3600 + 300
    headers = {"status": "rejected", "reset": resets, "representative-claim": "five_hour"}
    limit = Error(
        429,
        {"type": "usage_limit_reached", "message": "limit", "resets_at": resets},
        tuple((f"anthropic-ratelimit-unified-{name}", value) for name, value in headers.items()),
    )
    if client.name == "claude":
        client.repo.env["CLAUDE_CODE_OAUTH_TOKEN"] = client.repo.env.pop("ANTHROPIC_API_KEY")
    failure = client.turn(limit).failure
    assert failure.kind == "usage-limit"
    assert timedelta() <= failure.resets_at - datetime.fromtimestamp(resets, UTC) <= timedelta(minutes=1)


@only("gemini")
def test_a_daily_quota_is_a_usage_limit(client):
    quota = {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": "RequestsPerDay"}]}
    failed = client.turn(Error(429, {"code": 429, "message": "none left", "details": [quota]}))
    assert failed.failure.kind == "usage-limit"


@only("gemini")
def test_an_exhausted_quota_says_when_it_resets(client):
    info = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "QUOTA_EXHAUSTED"}
    text = "You have exhausted your capacity on this model. Your quota will reset after 5h10m."
    began = datetime.now(UTC)
    failure = client.turn(Error(429, {"code": 429, "message": text, "details": [info]})).failure
    assert failure.kind == "usage-limit"
    assert began < failure.resets_at - timedelta(hours=5, minutes=10) < datetime.now(UTC) + timedelta(seconds=1)


@only("claude")
def test_a_server_error_on_extra_usage_is_no_plan_limit(client):
    client.never_retry()
    client.repo.env["CLAUDE_CODE_OAUTH_TOKEN"] = client.repo.env.pop("ANTHROPIC_API_KEY")
    limit = {"status": "rejected", "reset": int(time.time()) + 5 * 86400, "overage-status": "allowed"}
    headers = tuple((f"anthropic-ratelimit-unified-{name}", value) for name, value in limit.items())
    result = client.turn(Reply(client.shell("ls"), headers=headers), Error(529, {"type": "overloaded_error"}))
    assert b'"status":"rejected"' in client.log
    assert (result.failure.kind, result.failure.resets_at) == ("transient", None)


NO_CREDITS = (("x-codex-rate-limit-reached-type", "workspace_owner_credits_depleted"),)


@pytest.mark.parametrize(
    ("step", "kind"),
    [
        (StreamFailure("rate_limit_exceeded", "slow down"), "transient"),
        (HANG_UP, "transient"),
        (Error(429, {"type": "usage_limit_reached", "message": "limit"}, NO_CREDITS), "billing"),
    ],
    ids=["rate limit", "connection", "credits"],
)
@only("codex")
def test_a_failure_without_a_status_is_told_apart_and_the_work_before_it_is_charged(client, step, kind):
    client.never_retry()
    result = client.turn(client.shell("ls"), step)
    assert (result.failure.kind, result.usage.tokens) == (kind, tokens(1))
    assert client.turn(resume=True).usage == result.usage


def test_a_long_prompt_that_starts_like_a_command_reaches_the_model(client):
    result = client.turn(prompt="/clear " + "the heron " * 15_000 + "and the otter")
    assert result.failure is None
    assert "and the otter" in client.model.last_heard


def test_cancelling_ends_the_running_tool_and_keeps_the_conversation(client):
    name = client.cancel_during_a_tool("Remember the heron.")
    assert not alive(name)
    # opencode counts a step only once its tools have ended.
    if client.name != "opencode":
        spent = client.shown(Spent)[-1].usage
        assert spent.cost > 0
        assert spent.tokens == tokens(1)
    assert client.turn(resume=True).failure is None
    assert "heron" in client.model.last_heard
