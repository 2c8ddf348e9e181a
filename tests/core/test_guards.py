import pytest

from tests.safety.scenes import follow, refused

ON = {"* **": "idle", "C": "idle"}
PLAN = ".gtd/PLAN.md"
QUESTION = "## Open Questions\n\n### Colour?\n\n- [{}] Red\n- [{}] _your answer_\n"
ROUND = {
    "gate": {"file": "REVIEW.md", "on": {"* **": "decided"}},
    "decided": {"reviewBase": True, "on": {"D REVIEW.md": "guarded"}},
}


def verdict(repo, files):
    repo.write(files)
    refusal = repo.engine.status().refusal
    return refusal and refusal.code


def play_a_round(repo, declare, guard, edits):
    declare({**ROUND, "guarded": {"file": PLAN, guard: True, "on": ON}}, {"REVIEW.md": "Review.\n"})
    repo.land({"REVIEW.md": "A remark.\n", ".gtd/round.md": "x\n", **edits})
    repo.land({"REVIEW.md": None})


def test_an_answer_gate_wants_exactly_one_real_answer(repo, declare):
    declare({"ask": {"file": PLAN, "mode": "qa", "answerGate": True, "on": ON}})
    for ticks in ("  ", "xx", " x"):
        repo.write({PLAN: QUESTION.format(*ticks)})
        assert "Colour?" in refused(repo.engine.land, "unanswered-questions").message
    assert verdict(repo, {PLAN: "## Open Questions\n\n### No options?\n"}) == "unanswered-questions"
    assert repo.land({PLAN: QUESTION.format(*"x ")}).target == "idle"


def test_deleting_the_file_is_progress_only_with_a_code_change(repo, declare):
    declare({"fix": {"file": "PLAN.md", "requireProgress": True, "on": ON}}, {"PLAN.md": "Do it.\n"})
    assert verdict(repo, {"PLAN.md": None}) == "no-progress"
    assert verdict(repo, {".gtd/notes.md": "plumbing\n"}) == "no-progress"
    assert verdict(repo, {"a.txt": "done\n"}) is None


def test_a_file_with_nothing_actionable_may_simply_be_deleted(repo, declare):
    declare({"fix": {"file": PLAN, "requireProgress": True, "on": ON}}, {PLAN: "NOTHING ACTIONABLE here.\n"})
    assert verdict(repo, {PLAN: None}) is None


@pytest.mark.parametrize("count", [1, 30])
def test_a_round_must_be_reverted_and_the_refusal_says_how(repo, declare, count):
    added = {f"it's [{number}].txt": "x\n" for number in range(count)}
    play_a_round(repo, declare, "requireRevert", {**added, "a.txt": None})
    refusal = refused(repo.engine.land, "not-reverted")
    assert set(refusal.paths) == {*added, "a.txt"}
    follow(repo, refusal)
    assert {path for _, path in repo.land().position.changes} == {*added, "a.txt"}


def test_there_is_nothing_to_revert_without_a_round(repo, declare):
    declare({"guarded": {"file": PLAN, "requireRevert": True, "on": ON}})
    assert verdict(repo, {}) == "not-reverted"


def test_a_state_that_forbids_code_changes_allows_only_what_it_names(repo, declare):
    declare({"judge": {"file": "OWN.md", "forbidCodeChange": True, "on": {"A NAMED.md": "idle", **ON}}})
    assert verdict(repo, {"OWN.md": "x\n", "NAMED.md": "x\n", ".gtd/any.md": "x\n"}) is None
    repo.write({"a.txt": None, ".gtd-like/x.md": "x\n"})
    assert refused(repo.engine.land, "code-changed").paths == (".gtd-like/x.md", "a.txt")


@pytest.mark.parametrize(("edits", "code"), [({"a.txt": "edited\n"}, "no-follow-up"), ({}, None)])
def test_a_reviewers_code_edit_must_be_followed_up(repo, declare, edits, code):
    play_a_round(repo, declare, "requireFollowUp", edits)
    assert verdict(repo, {}) == code
    assert verdict(repo, {PLAN: "Do what the edit asks.\n"}) is None


def test_no_guard_stops_an_attempt(repo, declare):
    declare({"guarded": {"prompt": "Revert.", "file": PLAN, "requireRevert": True, "on": {"* **": "idle"}}})
    assert repo.land().outcome == "attempt"
