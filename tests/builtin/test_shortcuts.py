"""A turn may do the work of the next ones, which are then passed over."""

import json

import pytest

import gtd
from tests.support.player import MESSAGE, QUESTION, REVIEW, SHORTCUTS, Player, also, comment, once, play_until, writing

PLAN, REQUIREMENTS, GUIDE = ".gtd/ARCHITECTURE.md", ".gtd/REQUIREMENTS.md", ".gtd/REVIEW.md"
JUDGE, COLLECTING = "packages.item.spec.review", "build.review.collecting"


def prompted(player):
    return [beat.position.state for beat in player.beats if beat.kind == "prompt"]


def test_a_feature_takes_three_turns_and_signing_off_none(repo):
    player = play_until(repo, "idle", short=True)
    assert prompted(player) == ["design.triage", "packages.item.building", JUDGE]
    assert repo.subjects() == [MESSAGE, "initial"]
    assert repo.files() == ["a.txt", "built/01-part-1.txt"]
    assert repo.git("status", "--porcelain", "-uall") == ""


def test_two_packages_a_question_a_red_run_and_a_remark_take_eight(repo):
    moves = {
        "design.triage": once(writing({REQUIREMENTS: QUESTION})),
        "packages.item.building": once(also({"broken": ""})),
        REVIEW: once(comment("Rename it.")),
    }
    player = play_until(repo, "idle", short=True, packages=2, moves=moves)
    assert len(prompted(player)) == 8
    assert repo.subjects() == [MESSAGE, "initial"]
    assert repo.files() == ["a.txt", "built/01-part-1.txt", "built/02-part-2.txt", "built/remark.txt"]


def test_a_plan_from_triage_may_ask_and_is_checked(repo):
    player = play_until(repo, "design.triage", short=True)
    repo.write({PLAN: "## Open Questions\n\n###\n"})
    with pytest.raises(gtd.Refusal, match="empty heading") as refusal:
        repo.engine.land()
    assert refusal.value.mendable
    repo.write({PLAN: QUESTION.encode("utf-16")})
    assert "not UTF-8" in repo.engine.status().refusal.message
    repo.land({PLAN: QUESTION})
    player.until("architecture.gate.answer")
    assert player.until("architecture.author").kind == "prompt"


def test_the_requirements_win_over_a_plan_beside_them(repo):
    moves = {"design.triage": also({REQUIREMENTS: "# Wanted\n"})}
    assert "architecture.author" in prompted(play_until(repo, "packages.picking", short=True, moves=moves))


def test_triage_may_not_just_delete_the_requirements(repo):
    repo.write({REQUIREMENTS: "# Wanted\n"})
    Player(repo).enter("design.triage")
    repo.write({REQUIREMENTS: None})
    assert repo.engine.status().refusal.code == "no-progress"


def test_each_package_gets_the_opening_of_the_plan(repo):
    plan = "# Plan\n\nShared.\n\n## Package: It's $(one)\n\nFirst.\n\n## Package: two\n\nSecond.\n"
    play_until(repo, "packages.item.building", moves={"design.triage": writing({PLAN: plan})})
    assert repo.read(".gtd/packages/01-it-s-one.md") == "# Plan\n\nShared.\n\n## Package: It's $(one)\n\nFirst.\n"
    assert repo.read(".gtd/packages/02-two.md") == "# Plan\n\nShared.\n\n## Package: two\n\nSecond.\n"
    assert repo.engine.next().position.package == (1, 2, ".gtd/packages/01-it-s-one.md")
    assert not repo.exists(PLAN)


@pytest.mark.parametrize("short", [False, True])
def test_the_plan_waits_for_approval_if_that_was_asked_for(repo, short):
    repo.write({".gtd/TODO.md": "Build it.\n"})
    player = Player(repo, short=short, moves={"architecture.await-approval": once(writing({PLAN: "No.\n"}))})
    repo.apply(repo.engine.land(variables={"approvePlan": "true"}))
    player.until("packages.item.building")
    assert player.visited.count("architecture.await-approval") == 2


def test_an_override_is_never_passed_over(repo):
    gate = {"actor": "human", "message": "Ship it?", "on": {"C": "squashing"}}
    machines = {"buildTail": {"states": {"review": {"with": {"approved": "ship"}}, "ship": gate}}}
    config = {"vars": {"testCommand": "true"}, "workflow": {"extends": "builtin", "machines": machines}}
    repo.commit("configure", {".gtdrc": json.dumps(config)})
    assert play_until(repo, "idle", short=True).visited[-1] == "build.ship"


@pytest.mark.parametrize("writer", ["packages.item.building", "an earlier package", "a rejection"])
def test_a_guide_counts_only_from_the_turn_that_approves_the_last_package(repo, writer):
    guide = SHORTCUTS["build.review.reviewing"]
    rejection = {".gtd/SPEC_FEEDBACK.md": "No test.\n"}
    moves = {
        "packages.item.building": {writer: lambda player: player.default() or guide(player)},
        "an earlier package": {JUDGE: once(guide)},
        "a rejection": {JUDGE: once(writing({}), lambda player: guide(player) | rejection)},
    }[writer]
    player = play_until(repo, REVIEW, entry="architecture.author", packages=2, moves=moves)
    assert prompted(player)[-1] == "build.review.reviewing"


def test_the_last_judge_is_asked_for_the_guide_and_each_for_what_is_new(repo):
    player = play_until(repo, REVIEW, short=True, packages=2)
    first, last = (beat for beat in player.beats if beat.position.state == JUDGE)
    assert (GUIDE in first.content, GUIDE in last.content) == (False, True)
    approval = next(turn for turn in last.position.turns if turn.source == JUDGE)
    assert f"git diff {approval.commit.id}" in last.content


@pytest.mark.parametrize("text", ["fix: my words\n", "```text\r\nfix: my words\r\n```\r\n"])
def test_the_person_may_reword_the_message_as_they_sign_off(repo, text):
    play_until(repo, "idle", short=True, moves={REVIEW: also({".gtd/COMMIT_MSG.md": text})})
    assert repo.subjects() == ["fix: my words", "initial"]


def test_a_remark_takes_one_turn_keeps_the_edit_and_comes_back_with_its_reply(repo):
    def remark(player):
        return comment("Why twice?")(player) | {"a.txt": "mine\n"}

    player = play_until(repo, REVIEW, short=True, moves={REVIEW: once(remark)})
    player.beats.clear()
    player.until(REVIEW)
    assert prompted(player) == [COLLECTING]
    review = repo.engine.gate().review
    (earlier,) = review.rounds
    assert earlier.comments == (gtd.Comment("Why twice?"), gtd.Comment("You edited this file.", "a.txt"))
    assert earlier.replies == "> The remark\n\nMended."
    assert review.guide.index("Why twice?") < review.guide.index("Mended.") < review.guide.index("built/remark.txt")
    assert (review.files, review.commit_message) == ((("A", "built/remark.txt"),), MESSAGE)
    player.until("idle")
    assert prompted(player) == [COLLECTING]
    assert repo.git("show", "HEAD:a.txt") == "mine"


def test_a_reply_alone_runs_no_tests(repo, home):
    repo.env["GTD_TESTCOMMAND"] = f"echo >>{home}/runs"
    moves = {REVIEW: once(comment("Why?")), COLLECTING: writing({".gtd/REPLY.md": "Because.\n"})}
    play_until(repo, "idle", short=True, moves=moves)
    assert (home / "runs").read_text() == "\n" * 2


def test_collecting_changes_code_or_plans_anew_but_not_both(repo):
    player = play_until(repo, COLLECTING, short=True, moves={REVIEW: once(comment("Redo it."))})
    repo.write({REQUIREMENTS: "# Wanted\n", "b.txt": ""})
    assert repo.engine.status().refusal.paths == ("b.txt",)
    assert repo.land({"b.txt": None}).target == "re-unwind"
    player.until("idle")
    assert repo.subjects() == [MESSAGE, "initial"]


@pytest.mark.parametrize(("name", "other"), [("AGENTS.md", "CLAUDE.md"), ("CLAUDE.md", "AGENTS.md")])
def test_prompts_name_the_projects_instructions(repo, name, other):
    repo.commit("instruct", {name: b"caf\xe9\n"})
    player = play_until(repo, REVIEW, short=True)
    contents = [beat.content for beat in player.beats if beat.kind == "prompt"]
    assert [(name in text, other in text) for text in contents] == [(True, False)] * 3


@pytest.mark.parametrize("others", [["02-part-2.md"], ["01-part-1.md", "02-part-2.md"]])
def test_a_builder_may_not_delete_other_packages(repo, others):
    play_until(repo, "packages.item.building", short=True, packages=2)
    repo.write({f".gtd/packages/{name}": None for name in others} | {"b.txt": ""})
    refusal = repo.engine.status().refusal
    assert (refusal.code, refusal.paths) == ("queue-changed", (".gtd/packages/02-part-2.md",))


def test_a_shortcut_can_be_switched_off(repo):
    machines = "{buildTail: {states: {squashing: {instead: null}}}}"
    repo.commit(
        "configure", {".gtdrc": f"vars: {{testCommand: 'true'}}\nworkflow: {{extends: builtin, machines: {machines}}}"}
    )
    moves = {"build.squashing": writing({".gtd/COMMIT_MSG.md": "feat: in my style\n"})}
    play_until(repo, "idle", short=True, moves=moves)
    assert repo.subjects()[0] == "feat: in my style"
