import json
import re

import pytest

from tests.drivers.driving import tiny
from tests.support.player import AGENT_CMD, MESSAGE, REVIEW, TEST_COMMAND, play_until
from tests.support.repo import require, write_executable

# As Claude Code does, it creates a session only once and resumes only one that exists.
CLAUDE = f"""
cat >/dev/null
case $2 in
  --resume) [ -e ~/"$3" ] || {{ echo "No conversation found with session ID: $3" >&2; exit 1; }} ;;
  *) mkdir ~/"$3" || {{ echo "Error: Session ID $3 is already in use." >&2; exit 1; }} ;;
esac
GTD_LOOP_STATE=$(git log -1 --format=%s | sed 's/.* //') {AGENT_CMD}
"""


@pytest.fixture
def briefing(repo, home):
    return repo.gtd("install", cwd=home).stdout


@pytest.fixture
def driver(repo, home, briefing):
    require("jq")
    repo.env["GTD_TESTCOMMAND"] = TEST_COMMAND
    write_executable(home / "bin/claude", CLAUDE)
    return write_executable(home / "bin/driver", re.search(r"```bash\n(.*?)```", briefing, re.DOTALL)[1])


def keys(document):
    if isinstance(document, list):
        return {key for item in document for key in keys(item)}
    return {*document, *keys(list(document.values()))} if isinstance(document, dict) else set()


def test_the_briefing_is_short_and_the_same_as_json(repo, briefing):
    assert len(briefing.encode()) < 8000
    assert repo.json("install") == {"briefing": briefing}


def test_the_briefing_names_every_key_of_the_protocol(repo, briefing):
    idle = repo.json("next")
    play_until(repo, "design.triage")
    documents = [
        idle,
        repo.json("next"),
        repo.json("validate"),
        repo.json("land", "--cost=1", "--tokens=1,2", "--model=m"),
    ]
    assert keys(documents) >= {"action", "resume", "validate", "settled", "tokens"}
    assert [key for key in keys(documents) if f"`{key}`" not in briefing] == []


def test_the_config_that_it_suggests_is_one_that_the_loop_takes(repo, briefing):
    repo.commit("configure", {".gtdrc": re.search(r"```yaml\n(.*?)```", briefing, re.DOTALL)[1]})
    result = repo.run("gtd-loop", "--agent", "bash", env={"GTD_LOOP_AGENT_CMD": "false"})
    assert result.returncode == 0, result.stderr


def test_a_go_between_gets_to_the_squash_with_the_commands_that_it_is_given(repo, briefing):
    section = briefing.partition("## Be their go-between")[2]
    options = set(re.findall(r"--[a-z][a-z-]*", section)) - {"--json"}
    assert {"--answer", "--note", "--accept", "--approve"} <= options <= set(repo.run("gtd-loop", "-h").stdout.split())
    repo.env |= {"GTD_TESTCOMMAND": TEST_COMMAND, "GTD_LOOP_AGENT_CMD": AGENT_CMD, "AGENT_SHORT": "1"}
    start, read, go_on = re.findall(r"`(gtd[^`]*)`", section)
    assert json.loads(repo.bash(start).stdout)["outcome"] == "gate"
    tip = json.loads(repo.bash(read).stdout)["tip"]
    assert json.loads(repo.bash(f"{go_on} --approve {tip}").stdout)["outcome"] == "complete"


@pytest.mark.parametrize("short", ["1", pytest.param("", marks=pytest.mark.full)], ids=["short way", "long way"])
def test_the_driver_takes_a_sketch_to_one_commit(repo, home, driver, short):
    repo.env["AGENT_SHORT"] = short
    repo.write({".gtd/TODO.md": "Build it.\n"})
    first = repo.run(driver)
    assert (first.returncode, repo.state) == (0, REVIEW), first.stderr
    for session in home.glob("*-*-*"):
        session.rmdir()
    repo.write({".gtd/REVIEW.md": repo.read(".gtd/REVIEW.md").replace("[ ]", "[x]")})
    second = repo.run(driver)
    assert second.returncode == 0, second.stderr
    assert repo.subjects() == [MESSAGE, "initial"]


@pytest.mark.parametrize(("check", "state"), [("false", "check"), ("touch .gtd/RED.md; false", "red")])
def test_the_driver_lands_a_failed_script_only_if_it_left_a_result(repo, driver, check, state):
    tiny(repo, at="check").run(driver, env={"GTD_CHECK": check})
    assert repo.state == state


def test_the_driver_lands_neither_a_failed_turn_nor_an_unread_gate(repo, home, driver):
    play_until(repo, "packages.item.spec.review")
    tip = repo.head
    write_executable(home / "bin/claude", "exit 1")
    assert (repo.run(driver).returncode, repo.head) == (1, tip)
    repo.commit("gtd(agent): packages.item.fix-spec → packages.item.spec-disputed")
    assert (repo.run(driver).returncode, repo.state) == (0, "packages.item.spec-disputed")
    repo.run(driver, "--accept")
    assert repo.state == "build.review.reviewing"
