from datetime import date, datetime, time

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
