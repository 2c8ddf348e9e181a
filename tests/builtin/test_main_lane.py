from decimal import Decimal

import pytest

from gtd.core.values import Usage
from gtd.errors import Refusal
from tests.support.player import MESSAGE, REVIEW, Player, also, approve, ask, comment, once, play_until, writing

BREAK = {"broken": ""}
GAPS = {".gtd/SPEC_FEEDBACK.md": "No test.\n"}


def assert_squashed(repo, files):
    assert repo.subjects() == [MESSAGE, "initial"]
    assert repo.files() == files
    assert repo.git("status", "--porcelain", "-uall") == ""


def test_a_sketch_becomes_one_commit(repo):
    player = play_until(repo, "idle")
    assert player.visited == [
        *("idle", "unwind", "start-gate.check", "design.triage", "design.gate.check", "architecture.author"),
        *("architecture.gate.check", "architecture.decompose", "packages.picking", "packages.item.building"),
        *("packages.item.health.check", "packages.item.spec.review", "packages.item.closing", "packages.picking"),
        *("build.review.reviewing", REVIEW, "build.review.deciding", "build.squashing"),
    ]
    assert_squashed(repo, ["a.txt", "built/001.txt"])
    assert not repo.exists(".gtd/packages")
    assert "Cost" not in repo.git("log", "-1", "--format=%B")


def test_two_packages_can_take_the_long_way_and_the_squash_tells_their_cost(repo):
    player = play_until(repo, "idle", packages=2, usage=Usage(Decimal("0.5"), model="opus"))
    prompts = [beat.content for beat in player.beats if beat.kind == "prompt"]
    assert len(prompts) == 9
    assert repo.git("log", "-1", "--format=%B").startswith(f"{MESSAGE}\n\nCost: 4.5\n  opus: 4.5\n")


@pytest.mark.parametrize(("author", "gate"), [("design.triage", "design"), ("architecture.author", "architecture")])
def test_open_questions_stop_for_a_person_each_time_they_are_asked(repo, author, gate):
    player = Player(repo, moves={author: once(ask, ask)}).enter(author)
    for _ in range(2):
        assert "Which colour?" in player.until(f"{gate}.gate.answer").content
    assert "answered" in player.until(author).content
    player.until("architecture.decompose")
    assert not repo.exists(".gtd/QUESTIONS.md")


def test_a_gate_reads_only_the_document_of_its_own_phase(repo):
    stale = {".gtd/REQUIREMENTS.md": "## Open Questions\n\n### Old?\n\n- [ ] Yes\n"}
    player = play_until(
        repo, "packages.item.building", entry="architecture.author", moves={"architecture.author": also(stale)}
    )
    assert "architecture.gate.answer" not in player.visited
    assert not repo.exists(".gtd/REQUIREMENTS.md")


def test_a_comment_sends_the_work_round_a_second_lap(repo):
    player = Player(repo, moves={REVIEW: once(comment("Twice, please."))}).enter("architecture.author")
    player.until("build.review.deciding")
    round_id = repo.head
    assert round_id in player.until("build.review.collecting").content
    assert round_id in repo.read(".gtd/REVIEW_RAW.md")
    assert ".gtd/REVIEW.md" in repo.read(".gtd/REVIEW_RAW.md")
    assert round_id in player.until("design.triage").content
    player.until("idle")
    assert repo.read("built/001.txt") == "built\nbuilt\n"
    assert_squashed(repo, ["a.txt", "built/001.txt"])


def test_a_code_edit_in_the_review_is_reverted_if_it_is_planned_anew(repo):
    edit = {"a.txt": "edited\n", "new.bin": b"\0\xff", "built/001.txt": None}
    player = Player(repo, moves={REVIEW: writing(edit)}).enter("architecture.author")
    player.until("design.triage")
    assert repo.files() == [".gtd/REQUIREMENTS.md", "a.txt", "built/001.txt"]
    assert repo.read("a.txt") == "a\n"


@pytest.mark.parametrize("move", [approve, writing({})])
def test_no_agent_ends_a_review(repo, move):
    moves = {REVIEW: once(comment("No, do not commit this.")), "build.review.collecting": move}
    player = play_until(repo, "build.review.collecting", entry="build.review.reviewing", moves=moves)
    player.until(REVIEW)
    assert "No, do not commit this." in repo.read(".gtd/REVIEW.md")
    assert "The agent wrote no reply." in repo.read(".gtd/REVIEW.md")
    player.until("idle")
    assert_squashed(repo, ["a.txt"])


def test_an_edit_made_after_the_sign_off_does_not_ride_into_the_squash(repo):
    player = play_until(repo, "build.review.deciding", entry="build.review.reviewing")
    repo.write({"late.txt": "untested\n"})
    result = repo.bash(repo.engine.next().content)
    assert result.returncode != 0
    assert "late.txt" in result.stderr
    with pytest.raises(Refusal):
        repo.engine.land()
    repo.git("stash", "-u")
    player.until("idle")
    assert_squashed(repo, ["a.txt"])


def test_five_packages_each_get_their_own_fixes_and_their_own_review(repo):
    def reject_once(player):
        return None if player.visited[-3] == "packages.item.fix-spec" else GAPS

    moves = {"packages.item.building": also(BREAK), "packages.item.spec.review": reject_once}
    player = play_until(repo, "build.review.reviewing", entry="architecture.author", packages=5, moves=moves)
    assert player.visited.count("packages.item.fix-suite") == 5
    assert player.visited.count("packages.item.fix-spec") == 5
    assert player.visited.count("packages.item.spec.review") == 10


def test_a_suite_that_stays_red_goes_to_a_person_who_can_grant_three_more_tries(repo):
    moves = {"packages.item.building": also(BREAK), "packages.item.fix-suite": writing({})}
    player = Player(repo, moves=moves).enter("architecture.author")
    for tries in (3, 6):
        player.until("packages.item.health.escalate")
        assert player.visited.count("packages.item.fix-suite") == tries
    repo.write({"broken": None})
    player.until("packages.item.spec.review")


def test_a_disputed_package_goes_to_a_person_who_can_accept_it(repo):
    moves = {"packages.item.spec.review": writing(GAPS)}
    player = play_until(repo, "packages.item.spec-disputed", entry="architecture.author", moves=moves)
    assert player.visited.count("packages.item.fix-spec") == 3
    player.until("build.review.reviewing")
    assert repo.files() == ["a.txt", "built/001.txt"]


@pytest.mark.parametrize(
    "path", ["tests/a/b.py", "test/b.js", "a/__tests__/b.js", "test_a.py", "a/b_test.go", "a.test.ts", "a/b.spec.ts"]
)
def test_a_fix_that_deletes_a_test_stops_for_a_person(repo, path):
    repo.commit("tests", {path: "test\n"})
    Player(repo).enter("build.fix")
    repo.land({path: None})
    assert repo.state == "build.health.tests-removed"


def test_packages_in_subfolders_are_built_in_path_order(repo):
    names = ["1-B.md", "1-a.md", "1-a/z.md", "10 [x]'s.md", "2/deep/é\n.md"]
    repo.write({f".gtd/packages/{name}": "# Package\n" for name in [*reversed(names), ".gitkeep"]})
    picked = []

    def note(player):
        picked.append(repo.read(".gtd/NEXT.md"))
        return {".gtd/SATISFIED.md": "Done before.\n"}

    play_until(repo, "build.review.reviewing", entry="packages.picking", moves={"packages.item.building": note})
    assert picked == [f".gtd/packages/{name}\n" for name in names]
    assert repo.files() == [".gtd/packages/.gitkeep", "a.txt"]


def test_a_next_file_left_by_an_abandoned_process_does_not_hide_the_queue(repo):
    repo.write({".gtd/packages/1.md": "# Package\n", ".gtd/NEXT.md": ".gtd/packages/1.md\n"})
    assert Player(repo).enter("packages.picking").step().target == "packages.item.building"


@pytest.mark.parametrize("text", ["a.txt\n", ".gtd/packages/../../a.txt\n", None])
def test_closing_removes_the_package_whatever_an_agent_did_to_the_next_file(repo, text):
    repo.write({".gtd/packages/1.md": "# Package\n"})
    moves = {"packages.item.building": writing({".gtd/NEXT.md": text})}
    play_until(repo, "build.review.reviewing", entry="packages.picking", moves=moves)
    assert repo.files() == ["a.txt"]


def test_a_red_baseline_blocks_the_start_until_it_is_repaired(repo):
    repo.commit("break", BREAK)
    player = Player(repo)
    player.until("start-gate.blocked")
    player.until("start-gate.blocked")
    repo.write({"broken": None})
    player.until("design.triage")
    assert repo.files() == ["a.txt"]


def test_what_a_green_baseline_leaves_behind_can_be_ignored_on_the_spot(repo):
    repo.env["GTD_TESTCOMMAND"] = "touch coverage.xml"
    player = Player(repo).enter("start-gate.check")
    with pytest.raises(Refusal, match=r"coverage\.xml"):
        player.step()
    repo.write({".gitignore": "coverage.xml\n"})
    assert player.step().target == "design.triage"


def test_the_review_entry_reviews_a_range_and_leaves_its_commits_alone(repo):
    base = repo.head
    repo.commit("theirs", {"b.txt": "b\n"})
    player = Player(repo).enter("review-gate.check", {"reviewBase": base})
    assert f"git diff {base}" in player.until("build.review.reviewing").content
    player.until(REVIEW)
    assert repo.head == base
    player.until("idle")
    assert repo.subjects() == [MESSAGE, "theirs", "initial"]
    assert repo.git("diff-tree", "HEAD^", "HEAD") == ""


def test_the_fix_entry_repairs_a_red_baseline(repo):
    repo.commit("break", BREAK)
    play_until(repo, "idle", entry="fix-precheck")
    assert repo.subjects() == [MESSAGE, "break", "initial"]
    assert repo.files() == ["a.txt"]


def test_the_fix_entry_leaves_no_trace_on_a_green_baseline(repo):
    play_until(repo, "idle", entry="fix-precheck")
    assert repo.subjects() == ["initial"]


def test_picking_sweeps_a_plan_that_an_earlier_process_left_in_history(repo):
    repo.commit("left over", {".gtd/ARCHITECTURE.md": "# Old\n"})
    repo.commit("gtd(agent): architecture.decompose → packages.picking", {".gtd/packages/1.md": "# One\n"})
    play_until(repo, "packages.item.building")
    assert not repo.exists(".gtd/ARCHITECTURE.md")
