"""An end that is not the end, an error that is not fatal, and a conversation that cannot go on."""

import json
import time

import pytest

from gtd_drivers.agents import Notice, Said, ToolEnded
from tests.clients.clients import only
from tests.clients.model import AT_ONCE, Error, Reply, Tool

pytestmark = pytest.mark.full

TOO_LONG = {
    "code": 400,
    "type": "invalid_request_error",
    "message": "prompt is too long: 250000 tokens > 200000 maximum",
}


def test_an_error_that_the_client_gets_over_by_itself_is_no_failure(client):
    hiccup = Error(500, {"code": 500, "type": "api_error", "message": "oops"}, AT_ONCE, once=True)
    assert client.turn(hiccup, client.write("b.txt", "b")).failure is None
    assert client.repo.exists("b.txt")


@only("opencode")
def test_a_compaction_is_not_the_end_of_the_turn(client):
    def after_a_silence(request):
        time.sleep(1)
        return client.write("late.txt", "x")

    result = client.turn(Reply(client.shell("ls"), input=990_000), after_a_silence, "finished", grace=0.2)
    assert (result.failure, len(client.model.asides)) == (None, 1)
    assert client.repo.exists("late.txt")
    assert client.shown(Said) == [Said("done"), Said("finished")]


@only("opencode")
def test_an_overflow_that_is_compacted_away_is_a_success(client):
    result = client.turn(client.shell("ls"), Error(400, TOO_LONG, once=True), client.write("late.txt", "x"))
    assert b"ContextOverflowError" in client.log
    assert result.failure is None
    assert client.repo.exists("late.txt")


@only("opencode")
def test_a_reply_that_is_cut_off_is_a_failure(client):
    assert "before it had finished (length)" in client.turn(Reply("half", cut_off=True)).failure.message


@only("opencode", "opencode-acp")
def test_reading_secrets_is_denied_and_the_turn_goes_on(client):
    client.repo.write({".env": "KEY=heron"})
    result = client.turn(Tool("read", {"filePath": str(client.repo.path / ".env")}), client.write("b.txt", "b"))
    assert (result.failure, result.edit_denied) == (None, False)
    assert client.repo.exists("b.txt")
    assert "heron" not in client.model.last_heard


@only("gemini")
def test_a_loop_is_a_failure_with_the_clients_words(client):
    assert client.turn(*[client.shell("ls")] * 20).failure.message == "Loop detected, stopping execution"


@only("gemini", "gemini-acp")
def test_a_full_context_is_no_success(client):
    result = client.turn(Reply(client.shell("ls"), input=1_100_000), "never asked for")
    assert client.model.steps
    assert "before it had finished" in result.failure.message


@only("gemini")
def test_a_turn_may_end_without_a_word(client):
    assert client.turn(client.write("b.txt", "b"), "").failure is None


@only("claude")
def test_no_work_is_put_off_until_after_the_result_or_moved_to_another_worktree(client):
    watch = Tool("Monitor", {"command": "git log", "description": "Watch", "timeout_ms": 20_000, "persistent": False})
    result = client.turn(watch, Tool("EnterWorktree", {"name": "other"}))
    assert [tool.failed for tool in client.shown(ToolEnded)] == [True, True]
    assert (result.failure, result.edit_denied, client.repo.git("status", "--porcelain")) == (None, False, "")


@only("claude")
def test_a_turn_that_a_hook_stops_is_no_success(client):
    stop = {"type": "command", "command": """echo '{"continue": false}'"""}
    client.save(".claude/settings.json", json.dumps({"hooks": {"PostToolUse": [{"hooks": [stop]}]}}))
    assert "hook_stopped" in client.turn(client.shell("ls"), "never asked for").failure.message


@only("claude", "codex", "gemini", "opencode", "opencode-acp")
def test_a_history_that_the_api_rejects_gives_way_to_one_new_conversation_with_the_whole_task(client):
    rejected = TOO_LONG | {"message": "messages.3: unexpected block"}

    def picky(request):
        return Error(400, rejected) if "heron" in json.dumps(request) else "done"

    client.turn(prompt="Remember the heron.")
    result = client.turn(*[picky] * 50, prompt="Mend it.", cold_prompt="Draw an otter. Mend it.", resume=True)
    assert result.failure is None
    assert "Draw an otter. Mend it." in client.model.last_heard
    assert ["a new one begins" in notice.message for notice in client.shown(Notice)] == [True]
    assert client.turn(picky, resume=True).failure is None
    assert "otter" in client.model.last_heard
    assert not client.shown(Notice)


@only("claude")
def test_a_conversation_too_long_to_be_compacted_gives_way_too(client):
    client.turn()
    too_long = [lambda request: "done" if "otter" in json.dumps(request) else Error(400, TOO_LONG)] * 50
    assert client.turn(*too_long, cold_prompt="Draw an otter.", resume=True).failure is None
    assert "Prompt is too long" in client.shown(Notice)[0].message
