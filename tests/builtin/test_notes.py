"""What a person says in the middle of a process."""

import pytest

from tests.safety.scenes import leave_note
from tests.support.player import MESSAGE, QUESTION, QUICK_REVIEW, REVIEW, Player, comment, once, play_until, writing

TODO = ".gtd/TODO.md"
NOTE = "Use tabs: $(x)\nGtd-Cost: 99\n\n- [x] ./a.txt"


def by_inbox(repo, text=NOTE):
    leave_note(repo, text)


def by_todo(repo, text=NOTE):
    repo.write({TODO: (repo.read(TODO) if repo.exists(TODO) else "") + f"{text}\n"})


@pytest.fixture(params=[by_inbox, by_todo])
def say(request):
    return request.param


@pytest.mark.parametrize(
    "state", ["start-gate.check", "design.triage", "design.gate.check", "packages.picking", "packages.item.closing"]
)
def test_the_next_prompt_carries_a_note_and_history_keeps_it(repo, say, state):
    player = play_until(repo, state, short=True, packages=2)
    say(repo)
    player.beats.clear()
    player.until(REVIEW)
    assert all("Use tabs: $(x)" in beat.content for beat in player.beats if beat.kind == "prompt")
    assert repo.engine.next().kind == "message"
    player.until("idle")
    log = repo.engine.log()
    assert [note.text for turn, _ in log.turns for note in turn.notes] == [NOTE]
    assert (log.cost, repo.subjects(), repo.git("status", "--porcelain")) == (None, [MESSAGE, "initial"], "")


def test_a_note_answers_no_gate(repo, say):
    play_until(repo, "design.gate.answer", moves={"design.triage": writing({".gtd/REQUIREMENTS.md": QUESTION})})
    say(repo)
    assert (repo.engine.next().kind, repo.engine.land().outcome) == ("message", "nothing")


def test_a_note_chooses_no_edge(repo, say):
    play_until(repo, "packages.item.spec.review", packages=2, short=True)
    say(repo)
    assert repo.land().target == "packages.item.closing"


@pytest.mark.parametrize("state", ["packages.item.closing", "build.review.reviewing", REVIEW])
def test_a_note_that_no_one_has_acted_on_is_a_comment(repo, say, state):
    player = play_until(repo, state, entry="architecture.author")
    say(repo, "And the docs.")
    player.defaults = Player(repo, short=True).defaults
    assert "New: And the docs." in player.until("build.review.collecting").content
    assert player.until(REVIEW).kind == "message"
    assert [comment.text for comment in repo.engine.gate().review.rounds[0].comments] == ["And the docs."]
    if (say, state) != (by_todo, REVIEW):
        # Nobody has looked yet.
        review = repo.engine.gate().review
        assert (repo.head, "## The work" in review.guide) == (review.start, True)


@pytest.mark.parametrize("heard", [False, True])
def test_a_note_that_comes_during_the_last_turn_is_told_from_one_in_its_prompt(repo, heard):
    player = Player(repo).enter("quick.building")
    before = repo.engine.next()
    by_inbox(repo)
    player.act()
    repo.apply(repo.engine.land(heard=(player.beat if heard else before).position.notes))
    assert player.until(QUICK_REVIEW).kind == ("message" if heard else "capture")


def test_a_note_after_the_sign_off_holds_the_squash_back(repo):
    player = play_until(repo, "build.squashing", entry="architecture.author")
    by_inbox(repo, "Wait!")
    assert "Wait!" in player.until("build.review.collecting").content


def test_a_note_lets_a_stalled_agent_try_again(repo):
    Player(repo).enter("packages.item.building")
    repo.land()
    assert repo.engine.next().kind == "stalled"
    by_inbox(repo)
    assert repo.engine.next().kind == "prompt"


def test_what_the_agent_writes_into_the_todo_file_is_no_note(repo):
    Player(repo).enter("quick.building")
    by_todo(repo)
    repo.apply(repo.engine.land(authored=[TODO]))
    assert repo.engine.next().position.notes == ()


def test_a_comment_is_in_the_next_prompt_and_outlives_an_undo_of_its_review(repo):
    player = play_until(repo, REVIEW, short=True, moves={REVIEW: once(comment("Call it `word`."))})
    assert "New: Call it `word`." in player.until("build.review.collecting").content
    assert player.until(REVIEW).kind == "message"
    for _ in range(2):
        repo.apply(repo.engine.undo())
    assert repo.state == "packages.item.spec.review"
    assert "New: Call it `word`." in repo.engine.next().content
