"""A process that the release left in any of its states ends in one commit under this code."""

import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from tests.support.player import MESSAGE, QUICK_REVIEW, REVIEW, Player
from tests.support.repo import Repo, private_env

HEALTH = ("health.check", "health.tests-removed", "health.escalate")
STATES = {
    "planning": [
        *("idle", "unwind", "unwind-blocked", "start-gate.check", "start-gate.blocked"),
        *("design.triage", "design.gate.check", "design.gate.answer", "architecture.author"),
        *("architecture.gate.check", "architecture.gate.answer", "architecture.decompose", "packages.picking"),
        *("build.review.reviewing", REVIEW, "build.review.deciding", "build.review.collecting", "re-unwind"),
        "build.squashing",
    ],
    "packages": [
        f"packages.item.{state}"
        for state in ("building", "fix-suite", *HEALTH, "spec.review", "fix-spec", "spec-disputed", "closing")
    ],
    "fix": ["fix-precheck", "build.fix", *(f"build.{state}" for state in HEALTH)],
    "review": ["review-gate.check", "review-gate.blocked", REVIEW, "build.review.deciding"],
    "quick": [
        f"quick.{state}"
        for state in ("building", "fix", *HEALTH, "listing", "wording", "unworded", "await-review", "deciding")
    ],
}
# These run by default: they are where people leave a process, or where it holds the most.
TELLING = ("design.gate.answer", "packages.item.fix-suite", REVIEW, "build.squashing", QUICK_REVIEW, "quick.deciding")
STOPS = ("start-gate.blocked", "review-gate.blocked", "quick.unworded")


@pytest.fixture(scope="session")
def walked(release, tools, tmp_path_factory):
    @cache
    def walk(name):
        directory = tmp_path_factory.mktemp(name)
        env = release.env(private_env(directory / "home", tools))
        subprocess.run([sys.executable, Path(__file__).with_name("walks.py"), name, directory], env=env, check=True)
        return directory

    return walk


def mend(player):
    """Do what a person is asked at a gate that the usual move, changing nothing, does not get past."""
    if player.beat.position.state == "quick.unworded":
        return {".gtd/COMMIT_MSG.md": f"{MESSAGE}\n"}
    return {"broken": None} if player.repo.exists("broken") else {}


@pytest.mark.parametrize(
    ("walk", "state", "moment"),
    [
        pytest.param(walk, state, moment, marks=() if state in TELLING else pytest.mark.full)
        for walk, states in STATES.items()
        for state in states
        for moment in ("resting", "moved")
    ],
)
def test_a_process_finishes(walked, home, env, walk, state, moment):
    repo = Repo(shutil.copytree(walked(walk) / moment / state, home / "project"), env)
    built = list(repo.path.glob("built/*"))
    player = Player(repo, moves=dict.fromkeys(STOPS, mend))
    assert repo.state == state
    if moment == "moved":
        repo.apply(player.engine.land())
    if repo.state != "idle" or state == "idle":
        player.until("idle")
    assert repo.subjects() == [MESSAGE, "before", "initial"]
    assert repo.git("status", "--porcelain", "--branch", "-uall") == "## trunk"
    assert [name for name in repo.files() if name.startswith(".gtd") or name == "broken"] == []
    assert all(path.exists() for path in built)


def test_every_state_of_the_release_is_among_them(release, repo):
    program = "import gtd; print(*(s.name for s in gtd.Engine().config().workflow.states.values() if s.actor))"
    names = release.run(repo, "python", "-c", program).stdout.split()
    assert set(names) == {state for states in STATES.values() for state in states}
