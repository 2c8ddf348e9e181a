import json
from datetime import date, datetime, time
from decimal import Decimal

import pytest

import gtd
from gtd_drivers.agents import Codex, Failure, Said, ToolEnded, ToolStarted


def thread(name):
    return {"type": "thread.started", "thread_id": name}


def completed(total):
    return {"type": "turn.completed", "usage": {"input_tokens": 10 * total, "output_tokens": total}}


def failed(message):
    return {"type": "turn.failed", "error": {"message": message}}


def test_its_own_thread_is_resumed_under_the_same_terms_and_charged_the_growth(stage):
    stage.expect(thread("one"), completed(1))
    stage.expect(thread("one"), failed("no"), then="exit 1")
    stage.expect(thread("one"), completed(4))
    results = [stage.run(Codex(), model="gpt") for _ in range(3)]
    assert [result.usage.tokens for result in results] == [(10, 1), None, (30, 3)]
    assert results[2].usage == gtd.Usage(None, (30, 3), "gpt")
    first, _, last = stage.calls
    assert last.argv == [*first.argv[:-1], "resume", "one", "-"]
    assert (first.after("-s"), first.after("-C")) == ("workspace-write", str(stage.worktree))


def test_a_lost_thread_is_replaced_and_counted_from_zero(stage):
    stage.expect(thread("one"), completed(1))
    stage.expect(then="echo 'no rollout found for thread id one' >&2; exit 1")
    stage.expect(thread("two"), completed(3))
    stage.expect(thread("two"), completed(4))
    assert [stage.run(Codex(), resume=True).usage.tokens.output for _ in range(3)] == [1, 3, 1]
    assert [call.argv[-2] for call in stage.calls] == [str(stage.worktree), "one", str(stage.worktree), "two"]


def test_tools_are_shown_once_and_warnings_are_no_failure(stage):
    command = {"id": "1", "type": "command_execution", "command": "ls"}
    change = {"id": "2", "type": "file_change", "changes": [{"path": "a"}, {"path": "b"}], "status": "failed"}
    items = [{"type": "error", "message": "hm"}, command, change, {"type": "agent_message", "text": "done"}]
    ends = [{"type": "item.completed", "item": item} for item in items]
    stage.expect({"type": "item.started", "item": command}, *ends, completed(1))
    assert stage.run(Codex())[1:4] == (None, True, ("a", "b"))
    assert stage.shown == [
        ToolStarted("1", "command_execution", "ls"),
        ToolEnded("1", "command_execution"),
        ToolStarted("2", "file_change", "a, b", ("a", "b")),
        ToolEnded("2", "file_change", failed=True),
        Said("done"),
    ]


@pytest.mark.parametrize(
    ("message", "kind", "resets"),
    [
        ("unexpected status 401 Unauthorized: bad key", "auth", None),
        ("exceeded retry limit, last status: 429 Too Many Requests", "transient", None),
        ("Quota exceeded. Check your plan", "billing", None),
        ("rate limit exceeded: slow down", "transient", None),
        ("Connection failed: error sending request", "transient", None),
        ("request timed out", "transient", None),
        ("We're currently experiencing high demand", "transient", None),
        ("Your workspace is out of credits. Add credits to continue.", "billing", None),
        ('{"error": {"code": "invalid_api_key"}}', "auth", None),
        ("You've hit your usage limit. Try again later.", "usage-limit", None),
        ("the file said: Quota exceeded, unexpected status 500", "error", None),
        ("You’ve hit your usage limit. Try again later.", "usage-limit", None),
        ("You’ve hit your usage limit. Try again at 6:26 PM.", "usage-limit", time(18, 27)),
        ("You’ve hit your usage limit, try again at Jan 3rd, 2031 12:05 AM.", "usage-limit", "2031-01-03 00:06"),
    ],
)
def test_a_failed_turn_is_told_apart_by_how_its_message_opens(stage, message, kind, resets):
    stage.expect(failed(message), then="exit 1")
    if isinstance(resets, time):
        resets = f"{date.today()} {resets}"
    expected = resets and datetime.fromisoformat(resets).astimezone()
    assert stage.run(Codex()).failure == Failure(kind, message, expected)


def record(stage, *entries):
    """Write the session record of the thread "one"; an entry is its year, its type and its payload."""
    path = stage.home / ".codex/sessions/2030/01/01/rollout-2030-one.jsonl"
    path.parent.mkdir(parents=True)
    lines = [
        {"timestamp": f"{year}-01-01T00:00:00.000Z", "type": kind, "payload": data} for year, kind, data in entries
    ]
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))


def test_a_code_in_the_record_tells_what_the_message_does_not(stage):
    error = {"codex_error_info": {"http_connection_failed": {"http_status_code": None}}}
    record(stage, (9999, "event_msg", {"type": "task_complete", "error": error}))
    stage.expect(thread("one"), failed("some new wording"), then="exit 1")
    assert stage.run(Codex()).failure.kind == "transient"


def test_without_a_record_of_each_request_the_growth_is_priced_with_its_own_share_of_the_cache(stage):
    earlier = {"model": "gpt-5.5", "usage": {"input_tokens": 5}}
    record(stage, (2000, "token_usage_record", earlier), (9999, "turn_context", {"model": "gpt-5.2"}))
    for read, cached in ((1_000_000, 0), (2_000_000, 1_000_000), (3_000_000, 1_000_000)):
        totals = {"input_tokens": read, "cached_input_tokens": cached}
        stage.expect(thread("one"), {"type": "turn.completed", "usage": totals})
    results = [stage.run(Codex(), model="smart") for _ in range(3)]
    assert [result.usage.cost for result in results] == [Decimal("1.75"), Decimal("0.175"), Decimal("1.75")]
    assert (results[0].usage.model, results[0].estimated) == ("gpt-5.2", True)
    assert "-m" not in stage.calls[0].argv


def test_with_no_model_known_it_is_charged_no_less_than_for_any_that_it_may_pick(stage):
    models = (None, "gpt-5.5", "gpt-6-astra")
    for model in models:
        stage.expect(thread(str(model)), completed(1000))
    unknown, *known = (stage.run(Codex(), model=model, session=gtd.Session(str(model), False)) for model in models)
    assert unknown.usage.cost >= max(result.usage.cost for result in known) > 0
