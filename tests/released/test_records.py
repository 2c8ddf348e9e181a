"""What the release keeps beside a process, in refs and in the git dir, is taken up by this code."""

import json
from decimal import Decimal

import pytest

from tests.drivers.cast import tick
from tests.support.player import AGENT_CMD, MESSAGE, QUICK_REVIEW, TEST_COMMAND, play_until
from tests.support.repo import Repo, write_executable

CODEX = """
[ "$1" = exec ] || exit 0
cat >/dev/null
echo "$*" >"$HOME/arguments"
GTD_LOOP_STATE=quick.building {agent}
echo '{{"type": "thread.started", "thread_id": "first"}}'
echo '{{"type": "turn.completed", "usage": {{"input_tokens": {total}, "output_tokens": {total}}}}}'
"""


@pytest.fixture
def repo(repo):
    repo.env["GTD_TESTCOMMAND"] = TEST_COMMAND
    return repo


def succeed(result):
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("ending", [("gtd-loop",), ("bash", "-c", "set -o pipefail; gtd abandon | bash")])
def test_retained_turns_are_listed_and_restored(release, repo, ending):
    agent = {"GTD_LOOP_AGENT_CMD": release.agent, "AGENT_COST": "0.5"}
    succeed(release.run(repo, "gtd-loop", "--quick", "Build it", **agent))
    if ending == ("gtd-loop",):
        tick(repo)
    succeed(release.run(repo, *ending, **agent))
    before, now = json.loads(release.run(repo, "gtd", "log", "--json").stdout), repo.json("log")
    assert len(now["turns"]) > 3
    assert all(old.items() <= new.items() for old, new in zip(before["turns"], now["turns"], strict=True))
    repo.git("stash", "-u")
    repo.apply(repo.engine.restore())
    play_until(repo, "idle")
    assert (repo.subjects(), repo.files()) == ([MESSAGE, "initial"], ["a.txt", "built/quick.txt"])


def test_what_a_failed_turn_spent_is_still_counted(release, repo):
    failing = 'echo 0.25 >"$GTD_LOOP_COST_FILE"; exit 1'
    assert release.run(repo, "gtd-loop", "--quick", "Build it", GTD_LOOP_AGENT_CMD=failing).returncode == 1
    spent = Decimal(json.loads(repo.read(".git/gtd-loop.json"))["spent"][0])
    succeed(repo.run("gtd-loop", env={"GTD_LOOP_AGENT_CMD": AGENT_CMD, "AGENT_COST": "1"}))
    assert repo.state == QUICK_REVIEW
    assert sum(turn.usage.cost or 0 for turn in repo.engine.next().position.turns) == spent + 1 > 1


def test_a_config_that_an_agent_changed_still_stops_the_run(release, repo):
    meddling = f"echo 'vars: {{a: b}}' >.gtdrc; {release.agent}"
    assert release.run(repo, "gtd-loop", "--quick", "Build it", GTD_LOOP_AGENT_CMD=meddling).returncode == 1
    again = repo.run("gtd-loop", env={"GTD_LOOP_AGENT_CMD": AGENT_CMD})
    assert (again.returncode, repo.state) == (1, "quick.building")
    assert ".gtdrc" in again.stdout + again.stderr
    repo.write({".gtdrc": None})
    succeed(repo.run("gtd-loop", env={"GTD_LOOP_AGENT_CMD": AGENT_CMD}))
    assert repo.state == QUICK_REVIEW


def test_a_conversation_goes_on_from_its_running_total(release, repo, home):
    write_executable(home / "bin/codex", CODEX.format(agent=release.agent, total=100))
    succeed(release.run(repo, "gtd-loop", "--agent", "codex", "--quick", "Build it"))
    write_executable(home / "bin/codex", CODEX.format(agent=AGENT_CMD, total=130))
    repo.write({".gtd/REVIEW.md": repo.read(".gtd/REVIEW.md") + "\nOnce more, please.\n"})
    succeed(repo.run("gtd-loop", "--agent", "codex"))
    assert "resume first" in (home / "arguments").read_text()
    turns = repo.engine.next().position.turns
    assert [turn.usage.tokens for turn in turns if turn.usage.tokens] == [(100, 100), (30, 30)]


def test_a_fleet_job_is_signed_off_merged_and_removed(release, repo, home):
    (home / "typo.md").write_text("Fix the typo.\n")
    succeed(release.run(repo, "gtd-fleet", "run", "--quick", home / "typo.md", GTD_LOOP_AGENT_CMD=release.agent))
    (job,) = json.loads(repo.run("gtd-fleet", "status", "--json").stdout)["jobs"]
    assert (job["name"], job["status"], job["state"], job["turns"]) == ("typo", "blocked", QUICK_REVIEW, 1)
    tick(Repo(home / job["worktree"], repo.env))
    for arguments in (["run"], ["merge", "typo"], ["remove", "typo"]):
        succeed(repo.run("gtd-fleet", *arguments, env={"GTD_LOOP_AGENT_CMD": AGENT_CMD}))
    assert (repo.subjects(), repo.files()) == ([MESSAGE, "initial"], ["a.txt", "built/quick.txt"])
    assert repo.git("branch", "--list", "gtd/*") == ""
