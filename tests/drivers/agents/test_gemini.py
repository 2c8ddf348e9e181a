import json
import tomllib
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

import gtd
from gtd_drivers.agents import Gemini, Said, ToolEnded, ToolStarted
from tests.drivers.agents.stage import SESSION

STATS = {"total_tokens": 115, "input_tokens": 100, "output_tokens": 10}
SUCCESS = {
    "type": "result",
    "status": "success",
    "stats": STATS | {"models": {"router": {}, "gemini-3.5-flash": STATS}},
}


def test_a_turn_counts_its_thinking_and_reports_a_denied_edit(stage):
    stage.expect(
        {"type": "message", "role": "user", "content": "the prompt"},
        {"type": "tool_use", "tool_id": "t", "tool_name": "write_file", "parameters": {"file_path": "a"}},
        {"type": "tool_result", "tool_id": "t", "status": "error", "error": {"type": "policy_violation"}},
        {"type": "message", "role": "assistant", "content": "done"},
        SUCCESS,
    )
    assert stage.run(Gemini(), model="base")[:4] == (
        gtd.Usage(Decimal("0.000285"), (100, 15), "gemini-3.5-flash"),
        None,
        True,
        ("a",),
    )
    assert stage.shown == [
        ToolStarted("t", "write_file", "a", ("a",)),
        ToolEnded("t", "write_file", True),
        Said("done"),
    ]
    assert stage.calls[0].after("-m") == "flash"


def test_an_id_that_can_be_neither_created_nor_resumed_is_replaced_for_good(stage):
    stage.expect(then="echo 'Session ID already exists' >&2; exit 42")
    stage.expect(then="echo 'Invalid session identifier' >&2; exit 42")
    stage.expect(SUCCESS)
    stage.expect(SUCCESS)
    assert [stage.run(Gemini()).failure for _ in range(2)] == [None, None]
    assert stage.calls[3].after("--resume") == stage.calls[2].after("--session-id") != SESSION


@pytest.mark.parametrize(("status", "kind"), [(145, "auth"), (173, "transient"), (244, "transient"), (144, "error")])
def test_the_exit_status_tells_the_http_status(stage, status, kind):
    stage.expect({"type": "result", "status": "error", "error": {"message": "no"}}, then=f"exit {status}")
    assert stage.run(Gemini()).failure[:2] == (kind, "no")


def test_missing_credentials_are_an_auth_failure(stage):
    stage.expect(then="exit 41")
    assert stage.run(Gemini()).failure.kind == "auth"


def test_any_test_command_stays_text_in_the_policy(stage):
    command = "run 'a\"b\\' 😀"
    stage.expect(SUCCESS, then='cp "${@: -1}" policy')
    stage.run(Gemini(), test_command=command, steering=("it's [odd]",))
    assert command in tomllib.loads((stage.worktree / "policy").read_text())["rule"][0]["commandPrefix"]


def test_a_denial_of_an_unknown_tool_counts_as_one_of_an_edit(stage):
    stage.expect({"type": "tool_result", "tool_id": "t", "error": {"type": "policy_violation"}}, SUCCESS)
    assert stage.run(Gemini()).edit_denied


@pytest.mark.parametrize("status", ["success", "error"])
def test_an_error_event_fails_the_turn_with_its_text(stage, status):
    stage.expect({"type": "error", "severity": "warning", "message": "Loop detected"}, SUCCESS | {"status": status})
    assert stage.run(Gemini()).failure[:2] == ("error", "Loop detected")


def test_a_warning_after_which_the_model_goes_on_is_no_failure(stage):
    words = {"type": "message", "role": "assistant", "content": "done"}
    stage.expect({"type": "error", "severity": "warning", "message": "Agent execution blocked"}, words, SUCCESS)
    assert stage.run(Gemini()).failure is None


def test_a_success_for_which_no_model_was_asked_is_none(stage):
    stage.expect(SUCCESS | {"stats": {"total_tokens": 0, "models": {}}})
    assert "before it had finished" in stage.run(Gemini()).failure.message


@pytest.mark.parametrize(
    ("message", "kind", "seconds"),
    [
        ("Your quota will reset after 5h10m3s.", "usage-limit", 18603),
        ("Your quota will reset after 45m.", "usage-limit", 2700),
        ("Too many. Please retry in 20.5s.", "transient", 20),
        ("Too many. Please retry in 500ms.", "transient", 0),
    ],
)
def test_a_wait_that_the_server_names_is_kept(stage, message, kind, seconds):
    stage.expect({"type": "result", "status": "error", "error": {"message": message}}, then="exit 173")
    began = datetime.now(UTC)
    failure = stage.run(Gemini()).failure
    assert failure.kind == kind
    assert began <= failure.resets_at - timedelta(seconds=seconds + 1) <= datetime.now(UTC)


def test_words_that_come_in_pieces_stay_out_of_the_log(stage):
    pieces = [{"type": "message", "role": "assistant", "content": text, "delta": True} for text in ("hunt", "er22")]
    stage.expect("Loading.", *pieces, SUCCESS)
    stage.run(Gemini())
    assert stage.shown == [Said("hunt"), Said("er22")]
    assert stage.log.decode().splitlines() == ["Loading.", json.dumps(SUCCESS)]
