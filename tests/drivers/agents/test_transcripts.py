"""No output of a client, however odd, makes an adapter raise."""

import json
from pathlib import Path

import pytest

import gtd
from gtd_drivers import agents
from gtd_drivers.agents.clients.reader import ClientRequest, parse_json
from gtd_drivers.agents.usage import own_usage

COUNTS = {"inputTokens": 1, "input_tokens": 1, "total_tokens": 2, "costUSD": 0.1, "cache": {"read": 1}}
BLOCKS = [{"type": "tool_use", "id": "t", "name": "n", "input": {}}, {"type": "tool_result", "tool_use_id": "t"}]
ERROR = {"type": "policy_violation", "name": "E", "message": "m", "data": {"message": "m", "statusCode": 1}}
DENIAL = {"tool_name": "Bash", "tool_input": {"command": "rm"}}
EVENTS = {
    "Claude": [
        {"type": "assistant", "message": {"content": BLOCKS}},
        {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 1}},
        {"type": "result", "is_error": True, "errors": ["e"], "api_error_status": 1, "permission_denials": [DENIAL]},
        {"type": "result", "total_cost_usd": 1, "modelUsage": {"m": COUNTS}, "model_usage_since_last_result": {}},
    ],
    "Codex": [
        {"type": "item.completed", "item": {"id": "t", "type": "file_change", "changes": [{}], "status": "failed"}},
        {"type": "turn.completed", "usage": COUNTS},
        {"type": "turn.failed", "error": ERROR},
    ],
    "Gemini": [
        {"type": "tool_use", "tool_id": "t", "tool_name": "n", "parameters": {"command": "c"}},
        {"type": "tool_result", "tool_id": "t", "status": "error", "error": ERROR},
        {"type": "result", "status": "error", "error": ERROR, "stats": COUNTS | {"models": {"m": COUNTS}}},
    ],
    "Opencode": [
        {"type": "tool_use", "part": {"callID": "t", "tool": "bash", "state": {"input": {}, "error": "e"}}},
        {"type": "step_finish", "part": {"reason": "stop", "cost": 1, "tokens": COUNTS}},
        {"type": "error", "error": ERROR},
    ],
}
ODD = [None, True, -1, 10**400, 1e308, float("nan"), "", "x", [], [[]], {}, {"a": None}]


def spoiled(value):
    """Yield the value with each of its parts, in turn, replaced by each odd one."""
    yield from ODD
    if isinstance(value, dict):
        yield from (value | {key: other} for key, item in value.items() for other in spoiled(item))
    if isinstance(value, list):
        yield from ([*value, other] for item in value for other in spoiled(item))


@pytest.mark.parametrize("name", EVENTS)
def test_a_field_of_the_wrong_shape_is_passed_over(stage, name):
    events = EVENTS[name]
    for index, event in enumerate(events):
        for other in spoiled(event):
            transcript = getattr(agents, name)().reader(ClientRequest(stage.task(), "s", False, None, Path()))
            for each in (*events[:index], other, *events[index + 1 :]):
                assert all(
                    isinstance(shown, agents.Activity) for shown in transcript.read(parse_json(json.dumps(each)))
                )
            usage = own_usage(transcript.usage, transcript.total, gtd.Usage())
            assert usage.cost is None or usage.cost >= 0


@pytest.mark.parametrize(
    "line", [b'{"a": ', b'{"\xff": 1}', b"[" * 100_000, b"1e" + b"9" * 30, b"9" * 5000], ids=range(5)
)
def test_json_that_is_broken_or_absurd_is_nothing(line):
    assert parse_json(line) is None
