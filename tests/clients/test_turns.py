"""The adapters against the real programs."""

import time
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import anyio
import pytest

import gtd
from gtd_drivers.agents import Said, Spent, ToolEnded, ToolStarted
from tests.clients.clients import only
from tests.clients.model import CACHED, INPUT, OUTPUT, Error
from tests.drivers.agents.processes import alive, until

pytestmark = pytest.mark.full

AT_ONCE = (("retry-after-ms", 1),)


def tokens(replies):
    return gtd.Tokens((INPUT + CACHED) * replies, OUTPUT * replies)


def test_a_turn_writes_a_file_and_a_resumed_one_is_charged_only_its_own_share(client):
    first = client.turn(client.write("b.txt", "b\n"), "one\u2028two", prompt="Remember the heron.")
    assert (first.failure, first.edit_denied, first.usage.tokens) == (None, False, tokens(2))
    assert client.repo.git("status", "--porcelain") == "?? b.txt"
    assert client.repo.read("b.txt") == "b\n"
    shown = [activity for activity in client.activities if isinstance(activity, Said | ToolStarted | ToolEnded)]
    assert [type(activity) for activity in shown] == [ToolStarted, ToolEnded, Said]
    assert "b.txt" in shown[0].detail
    assert shown[1:] == [ToolEnded(shown[0].id, shown[0].name, failed=False), Said("one\u2028two")]

    second = client.turn(resume=True)
    assert (second.failure, second.usage.tokens) == (None, tokens(1))
    assert "heron" in client.model.last_heard
    if client.name in ("claude", "opencode"):
        assert first.usage.cost == 2 * second.usage.cost > 0
    else:
        assert first.usage.cost is second.usage.cost is None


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
    failed = client.turn(Error(401, {"type": "authentication_error", "message": "bad key"}))
    assert failed.failure.kind == "auth"
    assert not failed.usage.cost
    assert client.turn().failure is None


def test_a_server_error_is_transient(client):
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
        ("opencode", 404, {"type": "not_found_error", "message": "no such model"}, "model"),
    ],
    indirect=["client"],
)
def test_api_errors_are_told_apart(client, status, error, kind):
    assert client.turn(Error(status, error, AT_ONCE)).failure.kind == kind


@pytest.mark.parametrize("hours", [0, 50])
@only("claude", "codex")
def test_a_plan_limit_says_when_it_resets(client, hours):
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


@only("claude")
def test_the_budget_stops_a_turn_and_what_it_spent_counts(client):
    result = client.turn(*[client.shell("git status")] * 5, budget=Decimal("0.004"))
    assert result.failure.kind == "budget"
    assert result.usage.cost > Decimal("0.004")
    assert result.usage.tokens == tokens(len(client.model.requests))
    assert client.model.steps


def test_a_long_prompt_that_starts_like_a_command_reaches_the_model(client):
    result = client.turn(prompt="/clear " + "the heron " * 15_000 + "and the otter")
    assert result.failure is None
    assert "and the otter" in client.model.last_heard


def test_cancelling_ends_the_running_tool_and_keeps_the_conversation(client):
    # Its name finds it even inside a sandbox, where it has other process ids.
    name = f"sleeper-{client.session}"
    client.repo.write({"hang.sh": f"(exec -a {name} sleep 300) &\nwait\n"})
    client.model.will(client.shell("bash hang.sh"))

    async def interrupt():
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(client.agent.run, client.task("Remember the heron.", test_command="bash hang.sh"))
            await until(lambda: alive(name))
            tasks.cancel_scope.cancel()

    anyio.run(interrupt)
    assert not alive(name)
    if client.name == "claude":
        spent = [activity.usage for activity in client.activities if isinstance(activity, Spent)][-1]
        assert spent.cost > 0
        assert spent.tokens == tokens(1)
    assert client.turn(resume=True).failure is None
    assert "heron" in client.model.last_heard
