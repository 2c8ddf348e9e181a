"""Only a person approves, and only what they were shown and what was tested."""

import json

import pytest

import gtd
from gtd.steering import review
from tests.support.player import (
    MESSAGE,
    QUESTION,
    QUICK_REVIEW,
    REVIEW,
    Player,
    comment,
    once,
    play_until,
    sign_off,
    writing,
)

GUIDE = ".gtd/REVIEW.md"
HEADER = "# Review: x\n\n<!-- base: y -->\n\n"
LANES = [("architecture.author", REVIEW), ("quick.building", QUICK_REVIEW)]


def pointed(repo):
    return [pointer.path for pointer in review.unticked(repo.read(GUIDE))]


def rebase_onto(repo, files):
    """Move the process onto a new commit with these files, from the review window or from the branch."""
    position = repo.engine.status().position
    repo.git("checkout", "-q", "--force", "--detach", position.tip)
    repo.git("checkout", "-q", "--detach", position.base)
    moved = repo.commit("theirs", files)
    repo.git("rebase", "-q", "--empty=keep", "--onto", moved, position.base, "trunk")
    if repo.engine.next().kind == "message":
        repo.land()


def test_the_ticks_of_an_agents_guide_do_not_count(repo):
    Player(repo).enter("build.review.reviewing")
    repo.land({GUIDE: f"{HEADER}## Work\n\n* [X] ./a.txt\r\n"})
    assert pointed(repo) == ["a.txt"]
    repo.write({GUIDE: repo.read(GUIDE) + "\n"})
    assert repo.engine.status().refusal.code == "unfinished-review"


@pytest.mark.parametrize(("file", "gate"), [("REQUIREMENTS", "design"), ("ARCHITECTURE", "architecture")])
def test_an_agent_cannot_answer_its_own_question(repo, file, gate):
    moves = {"design.triage": writing({f".gtd/{file}.md": QUESTION.replace("[ ] Red", "[x] Red")})}
    play_until(repo, f"{gate}.gate.answer", entry="design.triage", moves=moves)
    assert [question.answer for question in repo.engine.gate().questions] == [None]


def test_a_persons_tick_outlives_the_agents_next_turn(repo):
    player = Player(repo, moves={"design.triage": writing({".gtd/REQUIREMENTS.md": QUESTION})}).enter("design.triage")
    player.until("design.triage")
    repo.land({".gtd/REQUIREMENTS.md": f"# Red it is\n{repo.read('.gtd/REQUIREMENTS.md')}"})
    assert player.step().target == "architecture.author"


@pytest.mark.parametrize(("entry", "gate"), LANES)
@pytest.mark.parametrize("name", ["notes.txt", ".gtd/COMMENTS.md"])
def test_a_new_file_beside_a_sign_off_has_to_be_staged_or_moved(repo, entry, gate, name):
    player = play_until(repo, gate, entry=entry, short=True)
    player.beat = repo.engine.next()
    repo.write(sign_off(player) | {name: "mine\n"})
    refusal = repo.engine.status().refusal
    assert (refusal.code, refusal.paths) == ("untracked-at-review", (name,))
    repo.git("add", name)
    assert repo.engine.gate().review.commented
    repo.land()
    assert player.step().target in ("build.review.collecting", "quick.building")


def test_every_file_gets_a_pointer_and_unticked_ones_are_carried(repo):
    def read_one(player):
        return {GUIDE: review.comment(review.tick(repo.read(GUIDE), ["b.txt", "c.txt"]), "Why?", "c.txt", 1, 2)}

    moves = {
        "packages.item.building": writing(dict.fromkeys(["b.txt", "c.txt", "d.txt"], "one\n")),
        "build.review.reviewing": writing({GUIDE: f"{HEADER}## Work\n\n- [ ] ./d.txt#1 — risky\n"}),
        REVIEW: read_one,
        "build.review.collecting": writing({"c.txt": "two\n"}),
    }
    player = play_until(repo, REVIEW, entry="architecture.author", moves=moves)
    assert pointed(repo) == ["d.txt", "b.txt", "c.txt"]
    player.until(REVIEW)
    shown = repo.engine.gate().review
    assert [(pointer.path, pointer.note) for pointer in shown.pointers] == [("c.txt", "changed"), ("d.txt", "risky")]
    assert shown.rounds[0].comments == (gtd.Comment("Why?", "c.txt", 1, 2),)


def test_findings_come_first_have_boxes_and_are_not_the_agents_to_word(repo, home):
    repo.env["GTD_TESTCOMMAND"] = f"! rm {home}/once"
    forged = f"{HEADER}## Work\n\n- [ ] ./a.txt\n\n## Evidence from gtd\n\n- [ ] ./ — All is well.\n"
    moves = {"packages.item.fix-suite": writing({}), "build.review.reviewing": writing({GUIDE: forged})}
    player = play_until(repo, "packages.item.health.check", entry="architecture.author", moves=moves)
    (home / "once").touch()
    message = player.until(REVIEW).content
    evidence = repo.json("status")["evidence"]
    ((kind, text),) = [(finding["kind"], finding["text"]) for finding in evidence["findings"]]
    assert (kind, evidence["tested"]) == ("flaky", True)
    assert message.index(text) < message.index("ready for your review")
    assert text in player.beats[-1].content
    assert review.parse(repo.read(GUIDE)).pointers[0].note == text
    assert "All is well" not in repo.read(GUIDE)
    repo.git("clone", "-q", "--branch", "trunk", ".", str(home / "clone"))
    assert json.loads(repo.gtd("status", "--json", cwd=home / "clone").stdout)["evidence"] == evidence


@pytest.mark.parametrize(("entry", "gate"), LANES)
def test_a_rebase_that_breaks_a_test_goes_to_a_fix_and_back_to_the_review(repo, entry, gate):
    player = play_until(repo, gate, entry=entry, short=True)
    rebase_onto(repo, {"broken": ""})
    assert not repo.engine.status().evidence.tested
    player.until(gate)
    assert "broken" in pointed(repo)
    player.until("idle")
    assert (repo.subjects(), "broken" in repo.files()) == ([MESSAGE, "theirs", "initial"], False)


@pytest.mark.parametrize(("entry", "gate"), LANES)
@pytest.mark.parametrize("change", ["nothing", "code", "command"])
def test_signing_off_runs_the_tests_only_if_the_code_or_the_command_is_new(repo, home, entry, gate, change):
    repo.env["GTD_TESTCOMMAND"] = f"echo >>{home}/runs"
    play_until(repo, gate, entry=entry, short=True)
    (home / "runs").write_text("")
    if change == "code":
        rebase_onto(repo, {"theirs.txt": ""})
    repo.env["GTD_TESTCOMMAND"] += " #" * (change == "command")
    assert len(play_until(repo, "idle").visited) == 2
    assert (home / "runs").read_text() == "\n" * (change != "nothing")


def test_a_rebase_after_the_sign_off_is_tested_too(repo):
    player = play_until(repo, "build.squashing", entry="architecture.author")
    rebase_onto(repo, {"broken": ""})
    player.until("idle")
    assert "broken" not in repo.files()


@pytest.mark.parametrize(("entry", "gate"), LANES)
def test_a_commit_made_after_the_sign_off_is_shown_before_it_is_squashed(repo, entry, gate):
    player = play_until(repo, gate, entry=entry, short=True)
    player.step()
    repo.commit("late", {"late.txt": ""})
    repo.apply(repo.engine.resume())
    player.until(REVIEW)
    assert pointed(repo) == ["late.txt"]
    player.until("idle")
    assert (repo.subjects(), "late.txt" in repo.files()) == ([MESSAGE, "initial"], True)


def test_landing_a_check_that_never_ran_makes_nothing_tested(repo):
    moves = {
        "quick.building": lambda player: player.default() or {"broken": ""},
        "quick.health.check": once(writing({})),
    }
    player = play_until(repo, QUICK_REVIEW, entry="quick.building", moves=moves)
    assert "have not passed" in repo.engine.next().content
    player.until("quick.fix")


def test_the_quick_lane_asks_once_before_it_pays_to_fix_what_was_red_before(repo):
    repo.commit("break", {"broken": ""})
    player = play_until(repo, "idle", entry="quick.building", moves={"quick.fix": once(writing({"b.txt": ""}))})
    assert (player.visited.count("quick.red-at-start"), player.visited.count("quick.fix")) == (1, 2)


def test_a_cause_that_is_mended_outside_the_repository_costs_no_fix(repo, home):
    repo.commit("check", {"check.sh": f"test -e {home}/tool\n"})
    repo.env["GTD_TESTCOMMAND"] = "bash check.sh"
    player = play_until(repo, "quick.red-at-start", entry="quick.building")
    (home / "tool").touch()
    player.until(QUICK_REVIEW)
    assert "quick.fix" not in player.visited


def test_the_gate_changes_its_stamp_with_every_edit(repo):
    player = play_until(repo, REVIEW, short=True)
    player.beat, stamps = repo.engine.next(), {repo.engine.gate().stamp, repo.engine.gate().stamp}
    for text in ("One.", "Two."):
        repo.write(comment(text)(player))
        stamps.add(repo.engine.gate().stamp)
    assert len(stamps) == 3
