"""An agent that is blocked calls a person."""

import pytest

from tests.safety.scenes import leave_note
from tests.support.player import Player, once, play_until, writing

BLOCKED = ".gtd/BLOCKED.md"
ASK = {BLOCKED: "I need the API key.\n"}


@pytest.mark.parametrize(
    "state",
    [
        *("packages.item.building", "packages.item.fix-suite", "packages.item.fix-spec", "build.fix"),
        *("build.review.collecting", "build.review.fix", "quick.building", "quick.fix"),
    ],
)
def test_the_reply_goes_to_the_same_conversation_with_the_edits_kept(repo, state):
    Player(repo).enter(state)
    asked = repo.engine.next()
    assert BLOCKED in asked.content
    repo.land(ASK | {"half.txt": "done\n"})
    gate = repo.engine.gate()
    assert (gate.kind, gate.takes_reply, "I need the API key." in gate.message) == ("choice", True, True)
    repo.land({BLOCKED: "I need the API key.\n\nUse the fake.\n"})
    again = repo.engine.next()
    assert (again.position.state, again.session) == (state, asked.session._replace(resume=True))
    assert "the person has replied" in again.content
    assert repo.read("half.txt") == "done\n"


def test_a_note_is_a_reply_but_one_from_before_the_question_is_not(repo):
    Player(repo).enter("quick.building")
    leave_note(repo, "Earlier.")
    repo.land(ASK)
    assert repo.engine.next().kind == "message"
    leave_note(repo, "Use the fake.")
    assert repo.engine.next().kind == "capture"
    assert repo.land().target == "quick.building"
    assert "New: Use the fake." in repo.engine.next().content


def test_asking_uses_up_no_retry(repo):
    repo.commit("break", {"broken": ""})
    nothing = writing({})
    moves = {"build.fix": once(writing(ASK), nothing, nothing, writing(ASK), nothing)}
    player = play_until(repo, "build.health.escalate", entry="fix-precheck", moves=moves)
    assert player.visited.count("build.fix") == 5
    assert not repo.exists(BLOCKED)


@pytest.mark.parametrize(
    "state",
    ["packages.item.fix-suite", "packages.item.fix-spec", "build.review.collecting", "build.review.fix", "quick.fix"],
)
@pytest.mark.parametrize("asks", [0, 2])
def test_a_deleted_test_stops_for_a_person_after_any_fix_even_one_that_asks(repo, state, asks):
    repo.commit("tests", {"crates/x/tests/it.rs": "test\n"})
    Player(repo).enter(state)
    repo.write({"crates/x/tests/it.rs": None})
    for number in range(asks):
        repo.land({BLOCKED: f"Question {number}\n"})
        repo.land()
    assert repo.land({"b.txt": ""}).target.endswith("health.tests-removed")
    command = next(line for line in repo.engine.next().content.split("\n") if "git restore" in line)
    assert repo.engine.status().target.endswith("health.check")
    repo.bash(command)
    assert repo.read("crates/x/tests/it.rs") == "test\n"


@pytest.mark.parametrize(
    ("path", "globs", "is_test"),
    [("src/test/java/A.java", None, True), ("checks/a", None, False), ("checks/a", "checks/**", True)],
)
def test_the_var_test_files_says_what_a_fix_may_not_delete(repo, path, globs, is_test):
    repo.commit("tests", {path: "test\n"})
    repo.apply(repo.engine.enter("quick.fix", {"testFiles": globs} if globs else {}))
    assert repo.land({path: None}).target.endswith("health.tests-removed") == is_test
