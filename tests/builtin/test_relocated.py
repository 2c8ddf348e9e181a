"""No steering file reaches the squash, wherever the vars put it."""

import json

import pytest

from tests.support.player import (
    MESSAGE,
    QUICK_REVIEW,
    REVIEW,
    TEST_COMMAND,
    Player,
    also,
    approve,
    ask,
    comment,
    once,
    play_until,
    writing,
)

NAMES = """
    todoFile requirementsFile architectureFile questionsFile packagesDir nextFile satisfiedFile reviewFile
    reviewRawFile feedbackFile specFeedbackFile commitMsgFile
""".split()  # noqa: SIM905
ODD = {name: f'-it\'s [a] "$(touch x)" {name}/é {name}' for name in NAMES} | {"stateDir": "my [state]"}


def configure(repo, variables, files=None):
    config = json.dumps({"vars": {"testCommand": TEST_COMMAND} | variables})
    repo.commit("configure", {".gtdrc": config} | (files or {}))
    return repo.head


def changed(repo, base):
    assert repo.subjects()[:2] == [MESSAGE, "configure"]
    assert repo.git("status", "--porcelain", "-uall") == ""
    return repo.git("diff-tree", "-r", "--name-only", base, "HEAD").split()


def test_the_main_lane_follows_its_vars_through_every_state_that_writes(repo):
    base = configure(repo, ODD)
    moves = {
        "design.triage": once(ask),
        "architecture.author": once(ask),
        "packages.item.building": once(also({"broken": ""}), writing({ODD["satisfiedFile"]: "Done.\n"})),
        "packages.item.spec.review": once(writing({ODD["specFeedbackFile"]: "No test.\n"})),
        REVIEW: once(writing({ODD["todoFile"]: "More.\n", "a.txt": "edited\n"}), comment("Lovely.")),
        "build.review.collecting": once(Player.default, approve),
    }
    player = play_until(repo, "idle", moves=moves)
    assert {"design.gate.answer", "packages.item.fix-suite", "packages.item.fix-spec"} < set(player.visited)
    assert player.visited.count("build.review.collecting") == 2
    assert changed(repo, base) == ["built/001.txt"]


def test_the_quick_lane_follows_its_vars(repo):
    base = configure(repo, ODD)
    repo.write({ODD["todoFile"]: "Build it.\n"})
    moves = {
        "quick.building": once(also({"broken": ""})),
        QUICK_REVIEW: once(comment("Again."), writing({ODD["todoFile"]: "More.\n"})),
    }
    assert play_until(repo, "idle", entry="quick.building", moves=moves).visited.count(QUICK_REVIEW) == 3
    assert changed(repo, base) == ["built/quick.txt"]


@pytest.mark.parametrize("entry", ["quick.building", "review-gate.check"])
def test_what_an_abandoned_process_left_behind_is_swept(repo, entry):
    base = configure(repo, ODD)
    left = [name for name in NAMES if name != "packagesDir"]
    repo.write({ODD[name]: "Left behind.\n" for name in left} | {f"{ODD['packagesDir']}/1.md": "Unbuilt.\n"})
    Player(repo).enter(entry, {"reviewBase": "HEAD^"}).until("idle")
    assert set(changed(repo, base)) <= {"built/quick.txt"}


@pytest.mark.parametrize("todo", ["TODO.md", ".gtd/TODO.md"])
@pytest.mark.parametrize("entry", ["quick.building", "design.triage"])
def test_a_todo_file_that_the_project_tracks_is_put_back(repo, entry, todo):
    base = configure(repo, {"todoFile": todo}, {todo: "Backlog.\n"})
    repo.write({todo: "Backlog.\nBuild it.\n"})
    note = once(writing({todo: "And this.\n"}))
    play_until(repo, "idle", entry=entry, moves={REVIEW: note, QUICK_REVIEW: note})
    assert todo not in changed(repo, base)
    assert repo.read(todo) == "Backlog.\n"


def test_a_loosely_spelled_queue_is_used_up(repo):
    base = configure(repo, {"packagesDir": "./to//do/"})
    play_until(repo, "idle", entry="architecture.author", packages=2)
    assert changed(repo, base) == ["built/001.txt", "built/002.txt"]


def test_packages_that_the_project_tracks_stay_built(repo):
    configure(repo, {}, {".gtd/packages/1.md": "# Package\n"})
    play_until(repo, "idle", entry="packages.picking")
    assert repo.files() == [".gtdrc", "a.txt", "built/1.txt"]
