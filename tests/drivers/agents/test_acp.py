"""The ACP adapter against a scripted agent."""

import json
import shlex
from decimal import Decimal

import anyio
import pytest

from gtd_drivers.agents import Acp, Said, ToolEnded, ToolStarted

# Reads one message of ours and keeps it.
HEAR = 'read -r line; printf "%s\\n" "$line" >>"$HOME/heard"'
OPTIONS = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_always", "allow_once", "reject_once")]


def say(**message):
    return f"printf '%s\\n' {shlex.quote(json.dumps({'jsonrpc': '2.0', **message}))}"


def update(kind, **fields):
    return say(method="session/update", params={"sessionId": "s", "update": {"sessionUpdate": kind, **fields}})


def words(text):
    return update("agent_message_chunk", content={"type": "text", "text": text})


def total(amount):
    return update("usage_update", used=1, size=2, cost={"amount": amount, "currency": "USD"})


def ask(**call):
    params = {"sessionId": "s", "toolCall": {"toolCallId": "t", **call}, "options": OPTIONS}
    return f"{say(id='p', method='session/request_permission', params=params)}; {HEAR}"


def end(reason="end_turn", number=3):
    return say(id=number, result={"stopReason": reason})


def run(stage, *turn, replay=(), loads=True, backend="asyncio", **terms):
    hello = say(id=1, result={"protocolVersion": 1, "agentCapabilities": {"loadSession": loads}})
    script = [HEAR, hello, HEAR, *replay, say(id=2, result={"sessionId": "s"}), HEAR, *turn]
    (stage.home / "heard").write_text("")
    agent = Acp("mine", ["bash", "-c", "\n".join(script)])
    return anyio.run(agent.run, stage.task(**terms), backend=backend)


def heard(stage):
    return [json.loads(line) for line in (stage.home / "heard").read_text().splitlines()]


@pytest.mark.parametrize("backend", ["asyncio", "trio"])
def test_a_loaded_session_shows_and_is_charged_only_what_is_new(stage, backend):
    first = run(stage, words("one"), total(0.25), end(), backend=backend)
    second = run(stage, words("two"), total(1), end(), replay=[words("one"), total(0.25)], backend=backend)
    assert [(each.failure, each.usage.cost) for each in (first, second)] == [(None, 0.25), (None, Decimal("0.75"))]
    assert stage.shown == [Said("two")]
    assert [message["method"] for message in heard(stage)] == ["initialize", "session/load", "session/prompt"]


def test_an_agent_that_cannot_load_is_told_the_whole_task_and_charged_from_zero(stage):
    run(stage, total(1), end(), loads=False)
    assert run(stage, total(3), end(), loads=False, resume=True, cold_prompt="The task.").usage.cost == 3
    assert heard(stage)[2]["params"]["prompt"] == [{"type": "text", "text": "The task."}]


@pytest.mark.parametrize(
    ("ending", "kind", "text"),
    [
        (end("max_tokens"), "error", "before it had finished (max_tokens)"),
        (end("cancelled"), "error", "(cancelled)"),
        (end("bored"), "error", "not valid ACP"),
        (say(id=3, error={"code": -32000, "message": "Sign in"}), "auth", "Sign in"),
        (
            say(id=3, error={"code": -32603, "message": "Oh", "data": {"details": "Overloaded"}}),
            "transient",
            "Oh: Over",
        ),
        ("echo dying >&2", "crashed", "gave no result and exited with status 0:\ndying"),
    ],
    ids=range(6),
)
def test_only_end_turn_is_a_success(stage, ending, kind, text):
    result = run(stage, total(1), ending)
    assert (result.failure.kind, result.usage.cost) == (kind, 1)
    assert text in result.failure.message


def test_an_agent_that_stays_on_after_its_answer_has_still_succeeded(stage):
    assert run(stage, end(), "sleep 1000", grace=0.1).failure is None


@pytest.mark.parametrize(
    ("call", "permitted"),
    [
        ({"kind": "edit", "locations": [{"path": "src/a.py"}]}, True),
        ({"kind": "edit", "content": [{"type": "diff", "path": "../a", "newText": ""}]}, False),
        ({"kind": "edit", "locations": [{"path": ".git/config"}]}, False),
        ({"kind": "edit", "locations": [{"path": "link/a"}]}, False),
        ({"kind": "edit"}, False),
        ({"kind": "read", "rawInput": {"path": "a.py"}}, True),
        ({"kind": "read", "rawInput": {"path": "sub/.env"}}, False),
        ({"kind": "execute", "title": "pytest -q"}, True),
        ({"kind": "execute", "title": "Test", "rawInput": {"command": ["bash", "-lc", "pytest -q"]}}, True),
        ({"kind": "execute", "title": "pytest", "rawInput": {"command": "git commit"}}, False),
        ({"kind": "fetch", "title": "pytest"}, False),
    ],
)
def test_edit_permits_what_it_does_elsewhere_and_full_permits_all_but_never_for_always(stage, call, permitted):
    (stage.worktree / "link").symlink_to(stage.home)
    for permissions, allowed in (("edit", permitted), ("full", True)):
        run(stage, ask(**call), words("done"), end(), test_command="pytest", permissions=permissions)
        assert heard(stage)[3]["result"]["outcome"]["optionId"] == ("allow_once" if allowed else "reject_once")


def test_a_refused_edit_is_named_and_a_turn_that_ends_on_it_is_told_to_go_on(stage):
    refused = [
        ask(kind="edit", locations=[{"path": "/a"}]),
        update("tool_call_update", toolCallId="t", status="failed"),
    ]
    result = run(stage, *refused, end(), HEAR, words("done"), end(number=4))
    assert (result.failure, result.edit_denied, result.denied) == (None, True, ("/a",))
    assert stage.shown == [ToolStarted("t", "edit", "/a", ("/a",)), ToolEnded("t", "edit", True), Said("done")]
    assert "Go on" in heard(stage)[4]["params"]["prompt"][0]["text"]


def test_what_we_do_not_offer_is_refused_and_what_we_do_not_know_is_passed_over(stage):
    odd = [update("novelty"), say(id=99, result={}), say(method="session/update", params=[]), "echo '{'"]
    assert run(stage, *odd, say(id=3, method="fs/read_text_file"), HEAR, end()).failure is None
    assert heard(stage)[3]["error"]["code"] == -32601


def test_words_and_thoughts_that_come_in_pieces_stay_out_of_the_log(stage):
    run(stage, words("hunt"), update("agent_thought_chunk", content={"type": "text", "text": "er22"}), end())
    assert [text in stage.log for text in (b"hunt", b"er22", b"end_turn")] == [False, False, True]
