import json
import re
import sys
from datetime import datetime
from pathlib import Path

import pytest

import gtd
from gtd_drivers import Outcome, events
from tests.drivers.cast import tick
from tests.drivers.driving import BAD_PLAN, loop, parsed, tiny
from tests.support.player import AGENT_CMD, MESSAGE, TEST_COMMAND

DOCS = Path(__file__).parents[2] / "docs" / "loop.md"


def test_a_sketch_becomes_one_commit_in_two_runs_from_a_subdirectory(repo):
    repo.commit("more", {"sub/c.txt": "c\n"})
    repo.env |= {"GTD_TESTCOMMAND": TEST_COMMAND, "AGENT_PACKAGES": "2", "AGENT_COST": "0.25"}
    first = loop(repo, "Build it.", agent=AGENT_CMD, cwd=repo.path / "sub")
    assert (first.returncode, first.stderr) == (0, "")
    assert "as the sketch:\n  A .gtd/TODO.md\n" in first.stdout
    assert re.findall(r"… Building the package · (package . of .)", first.stdout) == [
        "package 1 of 2",
        "package 2 of 2",
    ]
    assert "Your turn" in first.stdout
    assert f"Tests: {TEST_COMMAND}" in first.stdout
    assert "8 agent turns, $2.00" in first.stdout
    tick(repo)
    second = loop(repo, agent=AGENT_CMD)
    assert (second.returncode, repo.subjects()) == (0, [MESSAGE, "more", "initial"])
    assert "9 agent turns, $2.25" in second.stdout
    assert "\x1b" not in first.stdout + second.stdout


def test_the_quick_lane_takes_a_sketch_from_stdin_and_vars(repo):
    args = "--quick", "--sketch-file", "-", "--var", "testCommand=true", "--headless"
    done = loop(repo, *args, agent=AGENT_CMD, stdin="\ufeffFix é.\r\nAnd that.\r\n")
    end = parsed(done.stdout)[-1]
    assert (done.returncode, end["state"], end["turns"]) == (2, "quick.await-review", 1)
    assert repo.git("cat-file", "-s", "trunk~3:.gtd/TODO.md") == str(len("Fix é.\nAnd that.\n".encode()))


def test_headless_prints_only_events_and_never_takes_a_restart_for_consent(repo):
    tiny(repo)
    done = loop(repo, "--headless", agent="echo noise; echo b >b.txt; echo 0.10 >$GTD_LOOP_COST_FILE")
    heard = parsed(done.stdout)
    beats = ["beat_start", "agent_start", "agent_end", "landed", "beat_start", "landed", "beat_start"]
    assert [event["type"] for event in heard] == ["run_start", *beats, "blocked", "run_end"]
    assert all(datetime.fromisoformat(event["time"]).tzinfo for event in heard)
    assert heard[4]["changes"] == [{"status": "A", "path": "b.txt"}]
    assert heard[-1].items() >= {"outcome": "gate", "state": "gate", "cost": 0.1, "turns": 1}.items()
    assert (done.returncode, done.stderr) == (2, "")
    assert loop(repo).returncode == 0
    filtered = loop(repo, "--headless", "--events", "landed, error")
    assert (filtered.returncode, filtered.stdout) == (2, "")
    assert (loop(repo, "--headless", "--accept").returncode, repo.state) == (0, "idle")


def test_the_model_option_reaches_the_agent(repo):
    loop(tiny(repo), "--model", "huge", agent='echo "$GTD_LOOP_MODEL" >b.txt')
    assert repo.read("b.txt") == "huge\n"


def test_each_tier_gets_its_agent_and_the_start_says_which_has_no_price(repo):
    own = {"command": ["bash", "-c", "cat >/dev/null; echo own >b.txt"]}
    repo.commit("configure", {".gtdrc": json.dumps({"loop": {"agents": {"own": own}}})})
    args = "--quick", "Do it.", "--var", "testCommand=true", "--agent", "smart=bash", "--agent", "base=own"
    done = loop(repo, *args, agent="echo bash >b.txt")
    assert repo.read("b.txt") == "own\n"
    assert "only the turn limit holds" in done.stdout + done.stderr


def test_running_again_is_a_persons_answer_at_a_gate(repo):
    assert "If you run again" in loop(tiny(repo)).stdout
    assert "The process is complete" in loop(repo).stdout


@pytest.mark.parametrize(
    ("args", "agent", "outcome", "plain", "headless"),
    [
        (["--once"], "echo b >b.txt", "paused", 0, 0),
        ([], "true", "stalled", 1, 2),
        (["--max-turns", "0"], "true", "limit", 1, 2),
        ([], "echo x >.env", "refused", 1, 2),
        ([], "echo {} >.gtdrc.json", "config-changed", 1, 2),
        (["--turn-timeout", "0.1"], "exec sleep 600", "error", 1, 1),
    ],
)
def test_exit_codes(repo, args, agent, outcome, plain, headless):
    done = loop(tiny(repo), "--headless", *args, agent=agent)
    assert (parsed(done.stdout)[-1]["outcome"], done.returncode) == (outcome, headless)
    assert Outcome(outcome, "").exit_code() == plain


def test_with_nothing_owed_headless_exits_0(repo):
    done = loop(repo, "--headless", "--events", "run_end")
    assert (done.returncode, [event["outcome"] for event in parsed(done.stdout)]) == (0, ["idle"])


def test_trouble_goes_to_stderr_and_says_what_to_do(repo):
    done = loop(tiny(repo), agent=f"printf '{BAD_PLAN}' >.gtd/PLAN.md")
    assert (done.returncode, done.stdout.count("Asking the agent to mend")) == (1, 3)
    assert re.search(r"(?s)Stopped: Working.*empty heading.*run again", done.stderr)


def test_answers_are_given_and_reported(repo, home):
    tiny(repo).land({".gtd/ASK.md": "## Open Questions\n\n### Which?\n\n- [ ] This\n- [ ] That\n"})
    (home / "answers.json").write_text(json.dumps({"questions": {"Which?": "That"}}))
    assert "Answered 'Which?': That" in loop(repo, "--answers", "../answers.json", "--once").stdout


def test_full_permissions_from_a_repositorys_config_are_announced(repo):
    repo.commit("configure", {".gtdrc": "loop: {permissions: full}"})
    assert re.search(r"Full permissions, set by \S*\.gtdrc:1", loop(repo).stderr)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--jsn"], "--jsn"),
        (["validate"], "an argument is a sketch"),
        ([" Rebase"], "an argument is a sketch"),
        (["--agent", "smart=a", "--agent", "smart=b"], "two agents"),
        (["--agent", "smart=nobody", "--agent", "bash", "x"], "unknown agent"),
        (["--quick", "--plan", "x"], "no plan"),
        (["--port", "80"], "need --web"),
        (["--max-cost", "nan", "x"], "--max-cost must be"),
        (["--agent", "nobody", "x"], "unknown agent"),
        (["--quick", "--entry", "fix-precheck"], "give one"),
        (["x", "--sketch-file", "a.txt"], "not both"),
        (["--sketch-file", "missing.md"], "missing.md"),
        (["--quick", "--var", "a", "x"], "NAME=VALUE"),
        (["--quick", "--var", "a=1", "--var", "a=2", "x"], "twice"),
        (["--events", "landed"], "needs --headless"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_usage_mistake_exits_1_and_touches_nothing(repo, args, cause):
    done = loop(repo, *args)
    assert (done.returncode, done.stdout, repo.git("status", "--porcelain")) == (1, "", "")
    assert re.match(f"gtd-loop: .*{cause}", done.stderr)


@pytest.mark.parametrize(("args", "cause"), [(["--events", "lands"], "unknown event type"), ([], "repository")])
def test_headless_reports_a_mistake_as_events(repo, home, args, cause):
    done = loop(repo, "--headless", *args, cwd=home)
    error, end = parsed(done.stdout)[-2:]
    assert (done.returncode, error["type"], end["outcome"]) == (1, "error", "error")
    assert cause in error["message"]


@pytest.mark.parametrize("asked", [["--events", "run_end"], ["--events=run_end"]])
def test_a_mistake_is_reported_with_only_the_events_that_were_asked_for(repo, asked):
    assert [event["type"] for event in parsed(loop(repo, "--headless", "--jsn", *asked).stdout)] == ["run_end"]


def test_words_beside_edits_need_an_option_but_a_sketchs_own_file_is_no_edit(repo):
    tiny(repo, at="idle").write({"issue.md": "Do it.\n"})
    done = loop(repo, "Do it.")
    assert (done.returncode, "run with --with-edits" in done.stderr) == (1, True)
    assert loop(repo, "--sketch-file", "issue.md", "--entry", "judge").returncode == 1
    assert (loop(repo, "--sketch-file", "issue.md", "--once").returncode, repo.state) == (0, "work")


def test_version_and_completion_work_anywhere(repo, home):
    assert gtd.__version__ in loop(repo, "--version", cwd=home).stdout
    words = {"_GTD_LOOP_COMPLETE": "complete_bash", "COMP_WORDS": "gtd-loop --agent cl", "COMP_CWORD": "2"}
    assert loop(repo, env=words, cwd=home).stdout.split() == ["claude"]


def test_the_help_has_examples_and_the_docs_name_every_option_and_event(repo):
    printed, docs = loop(repo, "--help").stdout, DOCS.read_text()
    assert "Examples:" in printed
    names = {*re.findall(r"(?m)^  (?:-., )?(--[a-z-]+)", printed), *events.TYPES.values()}
    assert {name for name in names if f"`{name}" not in docs} == set()


def test_a_piped_run_loads_no_library_that_it_does_not_use(repo):
    done = loop(tiny(repo), env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "gtd_drivers.loop.turn" in done.stderr
    assert not re.search(r"\| +(tenacity|rich\.live|trio|starlette)$", done.stderr, re.MULTILINE)


@pytest.mark.full
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize("where", ["agent", "check"])
def test_memory_stays_small_while_a_child_prints_a_gigabyte(repo, home, where):
    flood = f"head -c 1000000000 /dev/zero; echo b >b.txt; grep VmHWM /proc/$PPID/status >{home}/peak"
    scripts = {"agent": "echo b >b.txt", "check": "true"} | {where: flood}
    done = loop(tiny(repo), agent=scripts["agent"], env={"GTD_CHECK": scripts["check"], "GTD_LOOP_LOG": "/dev/null"})
    assert done.returncode == 0
    assert int((home / "peak").read_text().split()[1]) < 80 * 1024
