"""Answering, commenting, approving and waiting with `gtd-loop`."""

import json
import os
import pty
import subprocess

import pytest

from tests.drivers.driving import WRITE_B, eventually, loop, parsed, spawn, tiny
from tests.drivers.terminal import terminal
from tests.drivers.test_gate_actions import ASK, asked, reviewed
from tests.support.player import AGENT_CMD, MESSAGE, REVIEW, TEST_COMMAND
from tests.support.repo import write_executable


def waiting(repo, *args):
    """Start a run that waits, and return it once it does."""
    driver = spawn(repo, "--wait", "--headless", "--events", "waiting,run_end", *args)
    assert json.loads(driver.stdout.readline())["type"] == "waiting"
    return driver


def test_answers_may_hold_an_equals_sign_on_both_sides_and_the_run_goes_on(repo):
    done = loop(asked(repo), "--answer", "which colour=Blue", "--answer", "Is a=b?=If x=1")
    assert (done.returncode, repo.state) == (0, "gate"), done.stderr
    assert [line for line in repo.read(ASK).split("\n") if "[x]" in line] == ["- [x] Blue", "- [x] If x=1"]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--answer", "Blue"], "TITLE=TEXT"),
        (["--answer", "Which size?=L", "--note", "Hi."], "no open question 'Which size?'"),
        (["--approve", "abcdef0", "--note", "Hi."], "goes with no"),
        (["--note", "Hi.", "A sketch."], "not for a start"),
    ],
)
def test_a_mistake_leaves_the_gate_as_it_is(repo, args, cause):
    done = loop(asked(repo), *args)
    assert (done.returncode, repo.git("status", "--porcelain"), repo.engine.status().position.notes) == (1, "", ())
    assert cause in done.stderr


def test_a_note_that_answers_no_gate_is_acknowledged(repo):
    done = loop(asked(repo), "--note", "Keep it small.")
    assert ("Noted for the next agent turn" in done.stderr, repo.state) == (True, "ask")


@pytest.mark.parametrize("words", ["log --all", "undo abc1234", "undo HEAD~2"])
def test_a_quoted_command_line_is_no_sketch(repo, words):
    done = loop(tiny(repo, at="idle"), words)
    assert (done.returncode, "Did you mean `gtd " in done.stderr, repo.state) == (1, True, "idle")


def test_approve_needs_the_tip_that_was_shown(repo):
    tip = reviewed(repo).git("rev-parse", "trunk")
    for wrong in (repo.head, "", tip[:2]):
        assert (loop(repo, "--approve", wrong).returncode, repo.engine.gate().changes) == (1, ())
    assert (loop(repo, "--approve", tip[:7]).returncode, repo.subjects()) == (0, [MESSAGE, "initial"])


@pytest.mark.parametrize("path", ["built/quick.txt", "notes.txt"])
def test_approve_is_refused_once_the_tree_is_not_the_tips(repo, path):
    reviewed(repo).write({path: "Changed since.\n"})
    done = loop(repo, "--approve", repo.engine.gate().tip)
    assert (done.returncode, path in done.stderr, len(repo.engine.gate().changes)) == (1, True, 1)


@pytest.mark.full
def test_a_plan_waits_for_consent_and_a_note_is_the_reply_to_a_blocked_agent(repo, home):
    repo.env |= {"GTD_TESTCOMMAND": TEST_COMMAND, "AGENT_SHORT": "1"}
    loop(repo, "--plan", "Build it.", agent=AGENT_CMD)
    assert repo.state == "architecture.await-approval"
    assert "Which key?" in loop(repo, agent="echo 'Which key?' >.gtd/BLOCKED.md").stdout
    loop(repo, "--note", "Use API_KEY.", agent=f'echo "$GTD_LOOP_PROMPT" >>{home}/prompts; {AGENT_CMD}')
    assert (repo.state, "Use API_KEY." in (home / "prompts").read_text()) == (REVIEW, True)


def test_a_note_answers_no_gate_even_one_that_was_shown(repo):
    loop(tiny(repo))
    assert (loop(repo, "--note", "Be brief.").returncode, repo.state) == (0, "gate")
    assert [note.text for note in repo.engine.status().position.notes] == ["Be brief."]


def test_a_second_terminal_passes_a_note_to_the_run_at_work(repo, home):
    driver = spawn(tiny(repo), agent=f"touch {home}/begun; until [ -e {home}/go ]; do sleep 0.02; done; {WRITE_B}")
    eventually((home / "begun").exists)
    second, early = loop(repo, "--headless", "--note", "Be brief."), loop(repo, "--accept")
    (home / "go").touch()
    driver.communicate()
    assert (second.returncode, [event["outcome"] for event in parsed(second.stdout)]) == (0, ["paused"])
    assert (early.returncode, "nothing to accept" in early.stderr, repo.state) == (1, True, "gate")
    assert "Be brief." in repo.git("log", "--format=%B")


def test_a_second_terminal_answers_a_run_that_waits_and_each_wait_is_notified(repo, home):
    asked(repo).env["GTD_LOOP_NOTIFY"] = f"cat >>{home}/told"
    driver = waiting(repo)
    assert "Passed on" in loop(repo, "--answer", "Which colour?=Red", "--answer", "Is a=b?=Yes").stdout
    assert json.loads(driver.stdout.readline())["state"] == "gate"
    assert loop(repo, "--accept").returncode == 0
    assert (parsed(driver.communicate()[0])[-1]["outcome"], driver.returncode) == ("complete", 0)
    assert [event["outcome"] for event in parsed((home / "told").read_text())] == ["gate", "gate", "complete"]


@pytest.mark.full
def test_a_run_waits_at_a_review_that_is_half_read(repo):
    reviewed(repo).write({".gtd/COMMIT_MSG.md": "fix: mine\n"})
    driver = waiting(repo)
    loop(repo, "--approve", repo.engine.gate().tip)
    driver.communicate()
    assert (driver.returncode, repo.subjects()[0]) == (0, "fix: mine")


def test_enter_opens_the_gates_file_and_goes_on_unless_the_editor_fails(repo, home):
    editor = f'[ "$1" = --flag ] && [ -e {home}/again ] || {{ touch {home}/again; exit 1; }}; echo Settled. >"$2"'
    write_executable(home / "bin/edit", editor)
    asked(repo).env |= {"EDITOR": "edit --flag", "GTD_LOOP_AGENT_CMD": WRITE_B}
    with terminal(repo) as pane:
        pane.start("gtd-loop", "--wait")
        for shown in (f"Press Enter to open {ASK}", "stays at the gate.\n\nPress Enter", "Press Enter to go on"):
            pane.wait_for(shown)
            pane.tmux("send-keys", "Enter")
        assert "The process is complete" in pane.wait_for("exit 0")


@pytest.mark.parametrize(("args", "rings"), [([], True), (["--headless"], False), (["--once"], False)])
def test_a_terminal_gets_the_bell_and_a_notice(repo, args, rings):
    ours, theirs = pty.openpty()
    env = tiny(repo, at="check").env | {"GTD_LOOP_AGENT_CMD": WRITE_B, "TERM": "xterm", "NO_COLOR": "1"}
    subprocess.run(["gtd-loop", *args], cwd=repo.path, env=env, stdout=theirs, stderr=theirs)
    os.write(theirs, b"END")
    printed = b""
    while not printed.endswith(b"END"):
        printed += os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    assert (b"\x1b]9;gtd: Approval\a\a" in printed, b"\a" in printed) == (rings, rings)


@pytest.mark.parametrize(("key", "state"), [("y", "gate"), ("", "idle")])
def test_a_terminal_is_asked_whether_edits_belong_to_the_words(repo, key, state):
    tiny(repo, at="idle").write({"thesis.tex": "Mine.\n"})
    repo.env["GTD_LOOP_AGENT_CMD"] = WRITE_B
    with terminal(repo) as pane:
        pane.start("gtd-loop", "Do it.")
        assert "thesis.tex" in pane.wait_for("[y/N]")
        pane.tmux("send-keys", f"{key}\n")
        pane.wait_for("exit ")
    assert (repo.state, repo.exists(".gtd/TODO.md")) == (state, bool(key))
