import pytest

import gtd
from tests.support.player import REVIEW, Player, also, once, play_until, sign_off


@pytest.mark.parametrize("bit", ["--assume-unchanged", "--skip-worktree"])
def test_a_red_run_that_git_was_told_not_to_see_does_not_land(repo, bit):
    repo.commit("break it", {"broken": ""})
    player = play_until(repo, "build.health.check", entry="fix-precheck", moves={"build.fix": lambda player: None})
    repo.git("update-index", bit, ".gtd/FEEDBACK.md")
    player.act()
    with pytest.raises(gtd.Refusal, match=r"told not to look at \.gtd/FEEDBACK\.md") as refusal:
        repo.engine.land()
    assert repo.bash(refusal.value.hint.splitlines()[-1]).returncode == 0
    assert repo.land().target == "build.fix"


@pytest.mark.parametrize(("file", "obstacle"), [(".gtd", ".gtd"), (".gtd/FEEDBACK.md/x", ".gtd/FEEDBACK.md")])
def test_a_check_that_cannot_write_its_feedback_does_not_land(repo, file, obstacle):
    repo.commit("gtd(agent): build.fix → build.health.check", {file: ""})
    with pytest.raises(gtd.Refusal, match=f"Move {obstacle} away"):
        repo.engine.land()


def test_steering_files_that_a_sparse_checkout_hides_come_back_before_they_are_needed(repo):
    play_until(repo, "packages.picking")
    repo.git("sparse-checkout", "set", "src")
    assert (repo.exists(".gtd"), repo.engine.next().kind) == (False, "capture")
    assert repo.land().outcome == "nothing"
    assert Player(repo).step().target == "packages.item.building"


def test_what_a_reviewer_ignored_stays_ignored_on_the_second_lap(repo):
    edits = {".gitignore": "private.yaml\n", "private.yaml": "token\n", ".gtdrc": "# Mine.\n", "a.txt": "edited\n"}
    play_until(repo, REVIEW)
    play_until(repo, "design.triage", moves={REVIEW: once(also(edits))})
    assert {".gitignore", ".gtdrc"} <= set(repo.files())
    assert ("private.yaml" in repo.files(), repo.read("a.txt")) == (False, "a\n")


def test_a_window_that_rewound_the_branch_is_not_taken_for_a_sketch(repo):
    base, player = repo.head, play_until(repo, REVIEW)
    tip = repo.git("rev-parse", "trunk")
    clone = type(repo)(repo.path.with_name("clone"), repo.env)
    repo.git("clone", "-q", "--branch", "trunk", ".", str(clone.path))
    clone.git("update-ref", "refs/worktree/gtd/review-head", tip)
    clone.git("update-ref", "refs/worktree/gtd/review-base", base)
    clone.git("reset", "-q", base)
    clone.write(sign_off(player))
    with pytest.raises(gtd.Refusal, match="rewound") as refusal:
        clone.engine.land()
    clone.bash(refusal.value.hint.splitlines()[-1])
    assert clone.land().target == "build.review.deciding"
