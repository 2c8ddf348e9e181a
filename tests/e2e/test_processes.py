"""The scripted agents, of the demo and of the tests, through the real gtd-loop."""

import re
import shutil
from pathlib import Path

import pytest

from tests.support.player import AGENT_CMD, MESSAGE, REVIEW, TEST_COMMAND

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(("options", "built"), [((), ["001.txt", "002.txt"]), (("--quick",), ["quick.txt"])])
def test_the_instant_agent_takes_either_lane_to_the_squash(repo, options, built):
    repo.env |= {"GTD_LOOP_AGENT_CMD": AGENT_CMD, "GTD_TESTCOMMAND": TEST_COMMAND, "AGENT_PACKAGES": "2"}
    assert repo.run("gtd-loop", *options, "Build it").returncode == 0
    repo.write({".gtd/REVIEW.md": repo.read(".gtd/REVIEW.md").replace("[ ]", "[x]")})
    assert repo.run("gtd-loop").returncode == 0
    assert repo.subjects() == [MESSAGE, "initial"]
    assert repo.files() == ["a.txt", *(f"built/{name}" for name in built)]


@pytest.mark.full
def test_the_demo_has_a_question_and_a_loosened_test_and_ends_in_one_commit(repo, tmp_path):
    demo = shutil.copytree(ROOT / "examples/demo", tmp_path / "a checkout")
    result = repo.run("bash", demo / "run.sh", env={"TMPDIR": str(tmp_path)})
    assert result.returncode == 0, result.stdout + result.stderr
    assert "The planner has questions" in result.stdout
    assert "tests/test_split.py" in result.stdout.partition("gtd also found")[2].partition("The work is ready")[0]
    assert "6 agent turns" in result.stdout
    (project,) = tmp_path.glob("gtd-demo.*/bill")
    assert repo.git("log", "--format=%s", cwd=project).split("\n") == ["feat: split a bill", "feat: add up a bill"]
    transcript = re.search(r"```text\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    quoted = [line.removesuffix("[…]").strip() for line in transcript.splitlines() if not line.startswith("$")]
    assert [line for line in quoted if line not in result.stdout] == []


@pytest.mark.full
def test_a_pytest_project_goes_round_a_second_lap_by_hand(repo):
    repo.commit("test it", {"tests/test_a.py": "def test_a():\n    assert True\n"})
    repo.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    repo.write({".gtd/TODO.md": "Build it.\n"})
    verdicts = [lambda review: f"{review}\nOnce more, please.\n", lambda review: review.replace("[ ]", "[x]")]
    for _ in range(60):
        beat = repo.json("next")
        if beat["kind"] == "script":
            assert repo.bash("gtd next | bash").returncode == 0
        elif beat["kind"] == "prompt":
            assert repo.bash(AGENT_CMD, env={"GTD_LOOP_STATE": beat["state"]}).returncode == 0
        elif beat["state"] == REVIEW:
            repo.write({beat["file"]: verdicts.pop(0)(repo.read(beat["file"]))})
        elif beat["kind"] != "capture":
            break
        landed = repo.bash("set -o pipefail; gtd land | bash")
        assert landed.returncode == 0, landed.stderr
    assert repo.subjects() == [MESSAGE, "test it", "initial"]
    assert (verdicts, repo.read("built/001.txt")) == ([], "built\nbuilt\n")
