import os

import pytest

from gtd.steering import review
from tests.support.player import MESSAGE, QUICK_REVIEW, Player, also, comment, once, play_until, sign_off, writing

ENTRY = "quick.building"
MESSAGE_FILE = ".gtd/COMMIT_MSG.md"


def prompts(player):
    return [beat for beat in player.beats if beat.kind == "prompt"]


def pointers(repo):
    parsed = review.parse(repo.read(".gtd/REVIEW.md"))
    assert parsed.findings == ()
    return [pointer.path for pointer in parsed.pointers]


def test_a_typo_costs_one_agent_turn_and_keeps_the_hand_edit(repo):
    repo.write({"a.txt": "by hand\n", ".gtd/TODO.md": "And the rest.\n"})
    player = Player(repo).enter(ENTRY)
    assert repo.read(".gtd/TODO.md") == "And the rest.\n"
    player.until(QUICK_REVIEW)
    assert pointers(repo) == ["a.txt", "built/quick.txt"]
    assert repo.git("status", "--porcelain", ":!.gtd") == " M a.txt\n?? built/"
    player.until("idle")
    assert [beat.position.model for beat in prompts(player)] == ["base"]
    assert repo.subjects() == [MESSAGE, "initial"]
    assert repo.files() == ["a.txt", "built/quick.txt"]
    assert repo.read("a.txt") == "by hand\n"
    assert repo.git("status", "--porcelain", "-uall") == ""


@pytest.mark.parametrize("remark", [comment("Shorter."), writing({".gtd/TODO.md": "Shorter.\n"})])
def test_a_remark_costs_one_more_turn_of_the_same_conversation(repo, remark):
    first, second = prompts(play_until(repo, "idle", entry=ENTRY, moves={QUICK_REVIEW: once(remark)}))
    assert second.session == first.session._replace(resume=True)
    assert f"git show {second.position.turns[-2].commit.id}" in second.content
    assert repo.files() == ["a.txt", "built/quick.txt"]


def test_a_remark_that_needs_no_change_leads_to_the_gate_again(repo):
    player = play_until(repo, QUICK_REVIEW, entry=ENTRY)
    player.moves = {QUICK_REVIEW: once(comment("Lovely."), comment("Really.")), ENTRY: writing({})}
    for _ in range(2):
        player.until(QUICK_REVIEW)
        assert pointers(repo) == ["built/quick.txt"]
    player.until("idle")
    assert repo.subjects() == [MESSAGE, "initial"]


def test_a_code_edit_in_the_review_is_kept_tested_and_reviewed_again(repo):
    edit = also({"a.txt": "edited\n", "broken": ""})
    player = play_until(repo, QUICK_REVIEW, entry=ENTRY, moves={QUICK_REVIEW: once(edit)})
    player.until(QUICK_REVIEW)
    assert "quick.fix" in player.visited
    assert pointers(repo) == ["a.txt", "built/quick.txt"]
    player.until("idle")
    assert repo.git("show", "HEAD:a.txt") == "edited"


def test_the_reviewer_may_reword_the_commit_message_while_signing_off(repo):
    play_until(repo, "idle", entry=ENTRY, moves={QUICK_REVIEW: also({MESSAGE_FILE: "fix: my words"})})
    assert repo.subjects() == ["fix: my words", "initial"]


@pytest.mark.parametrize("text", [None, " \n"])
@pytest.mark.parametrize("state", [ENTRY, QUICK_REVIEW])
def test_a_missing_commit_message_is_asked_for(repo, state, text):
    player = play_until(repo, "idle", entry=ENTRY, moves={state: once(also({MESSAGE_FILE: text}))})
    assert player.visited.count("quick.wording") == 1
    assert repo.subjects() == [MESSAGE, "initial"]


def test_an_agent_that_writes_only_blank_messages_is_capped(repo):
    def blank(player):
        return {MESSAGE_FILE: "\n" * len(player.beats)}

    play_until(repo, "quick.unworded", entry=ENTRY, moves={ENTRY: blank, "quick.wording": blank})
    repo.write({MESSAGE_FILE: "fix: by hand\n"})
    play_until(repo, "idle")
    assert repo.subjects() == ["fix: by hand", "initial"]


def test_an_agent_that_does_nothing_stalls(repo):
    player = play_until(repo, "quick.wording", entry=ENTRY, moves={ENTRY: writing({}), "quick.wording": writing({})})
    player.step()
    assert repo.engine.next().kind == "stalled"


def test_a_suite_that_stays_red_goes_to_a_person(repo):
    moves = {ENTRY: also({"broken": ""}), "quick.fix": writing({})}
    assert play_until(repo, "quick.health.escalate", entry=ENTRY, moves=moves).visited.count("quick.fix") == 3


def test_a_fix_that_deletes_a_test_stops_for_a_person(repo):
    repo.commit("tests", {"tests/test_a.py": ""})
    moves = {ENTRY: also({"broken": ""}), "quick.fix": also({"tests/test_a.py": None})}
    player = play_until(repo, "quick.health.tests-removed", entry=ENTRY, moves=moves)
    player.until(QUICK_REVIEW)
    assert "./tests/test_a.py — deleted" in repo.read(".gtd/REVIEW.md")


def test_an_edit_made_after_the_sign_off_stays_out_of_the_squash(repo):
    player = play_until(repo, "quick.deciding", entry=ENTRY)
    repo.write({"a.txt": "untested\n"})
    player.step()
    assert repo.subjects() == [MESSAGE, "initial"]
    assert repo.git("status", "--porcelain") == " M a.txt"


def test_the_review_points_at_files_with_odd_names(repo):
    names = ["-rf", "HEAD", "[x] *.md", "`a``b`", 'it\'s "so" $(id)', "x#1", "é.txt"]
    repo.write(dict.fromkeys([*names, "two\nlines", os.fsdecode(b"\xff.txt")], "odd\n"))
    play_until(repo, QUICK_REVIEW, entry=ENTRY, moves={ENTRY: writing({MESSAGE_FILE: MESSAGE})})
    assert sorted(pointers(repo)) == sorted([*names, "two?lines", "?.txt"])


def test_a_change_of_nothing_can_still_be_reviewed(repo):
    player = play_until(repo, QUICK_REVIEW, entry=ENTRY, moves={ENTRY: writing({MESSAGE_FILE: MESSAGE})})
    assert pointers(repo) == [MESSAGE_FILE]
    assert repo.land(sign_off(player)).target == "quick.deciding"
