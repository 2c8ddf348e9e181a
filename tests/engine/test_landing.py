from decimal import Decimal
from uuid import UUID, uuid5

import pytest

import gtd
from tests.support.small import REVIEW, SMALL, TICKED, play


def test_a_process_becomes_one_commit_on_its_base(repo):
    base = repo.head
    tip = play(repo, "squashing")
    assert repo.subjects()[:6] == [
        "gtd(check): deciding → squashing",
        "gtd(human): gate → deciding",
        "gtd(agent): writing → gate",
        "gtd(check): work.checking → writing",
        "gtd(agent): work.building → work.checking",
        "gtd(human): idle → work.building",
    ]
    landing = repo.land({"MESSAGE.md": "feat: add b\n"})
    assert (landing.outcome, landing.subject, landing.settled) == ("squash", "feat: add b", False)
    assert repo.git("log", "-1", "--format=%P%n%B") == f"{base}\nfeat: add b\n\nGtd-History: {tip}"
    assert repo.files() == [".gtdrc", "a.txt", "b.txt"]
    assert repo.git("status", "--porcelain") == ""
    assert not repo.exists(".gtd")
    assert repo.git("rev-parse", "refs/worktree/gtd/history") == tip
    assert repo.state == "idle"


def test_a_pending_edit_at_a_gate_is_a_capture(repo):
    assert repo.engine.next().kind == "message"
    repo.write({"a.txt": "changed\n"})
    assert repo.engine.next().kind == "capture"


def test_a_clean_gate_has_nothing_to_do(repo):
    head = repo.head
    landing = repo.engine.land()
    assert (landing.outcome, landing.subject, landing.settled) == ("nothing", None, False)
    assert repo.bash(landing.scripts.required).stdout == 'nothing to do at "idle"\n'
    assert repo.head == head


def test_a_clean_script_with_no_clean_edge_is_settled(repo):
    play(repo, "deciding")
    assert repo.land().settled


def test_changes_that_match_nothing_are_refused_with_the_patterns(repo):
    play(repo, "work.checking")
    repo.write({"stray.txt": ""})
    with pytest.raises(gtd.Refusal, match=r"(?s)A stray.txt.*\* \.gtd/RED.md") as refusal:
        repo.engine.land()
    assert (refusal.value.code, refusal.value.paths) == ("unmatched-changes", ("stray.txt",))


def test_an_empty_attempt_stalls_until_the_cap_redirects(repo):
    play(repo, "work.building")
    assert repo.land().subject == "gtd(agent): work.building"
    assert repo.engine.next().kind == "stalled"
    assert repo.engine.next(retry=True).content == "Build it."
    assert repo.engine.status().retries_left == 1
    repo.land()
    assert repo.engine.next().kind == "prompt"
    assert repo.engine.status().redirect == "work.stuck"
    assert repo.land().subject == "gtd(agent): work.building → work.stuck"


def test_a_clean_probe_leaves_no_commit(repo):
    base = repo.head
    repo.apply(repo.engine.enter("probe"))
    landing = repo.land()
    assert (landing.outcome, landing.settled, repo.head) == ("rewind", True, base)


def test_costs_add_up_exactly_and_include_the_squash(repo):
    play(repo, "work.building")
    repo.land({"b.txt": "b\n"}, gtd.Usage(Decimal("0.1"), gtd.Tokens(10, 2), "big model"))
    assert repo.git("log", "-1", "--format=%b") == "Gtd-Cost: 0.1 big model\nGtd-Tokens: 10 2 big model"
    repo.land(usage=gtd.Usage(Decimal("0.2")))
    assert repo.engine.status().position.cost == Decimal("0.3")
    play(repo, "squashing")
    repo.land({"MESSAGE.md": "feat: b"}, gtd.Usage(Decimal("0.20"), gtd.Tokens(1, 1), "big model"))
    assert "big model: 0.3\nunspecified: 0.2\n" in repo.git("log", "-1", "--format=%B")
    log = repo.engine.log()
    assert not log.under_way
    assert log.usage[0] == (Decimal("0.3"), (11, 3), "big model")
    assert log.turns[1].changes == (("A", "b.txt"),)


def test_a_conversation_lasts_as_long_as_the_stay_in_its_machine(repo):
    base = repo.head
    play(repo, "work.building")
    first = repo.engine.next()
    assert first.position.memory == f"work#{base[:7]}"
    assert first.session == (str(uuid5(UUID("ca4be249-805e-41c1-8b6a-75a11c011e25"), f"work#{base[:7]}")), False)
    repo.land({"b.txt": "b\n"})
    assert repo.engine.next().session is None
    repo.land({".gtd/RED.md": "red\n"})
    assert repo.engine.next().session == (first.session.id, True)
    repo.land({".gtd/RED.md": None})
    play(repo, "writing")
    assert (repo.engine.next().position.memory, repo.engine.next().session.resume) == (f"root#{base[:7]}", False)
    play(repo, "deciding")
    left = repo.head
    repo.land({".gtd/AGAIN.md": ""})
    assert repo.engine.next().position.memory == f"work#{left[:7]}"
    assert not repo.engine.next().session.resume


def test_an_entry_anchors_its_own_conversation(repo):
    repo.apply(repo.engine.enter("work.building"))
    beat = repo.engine.next()
    assert (beat.kind, beat.position.memory, beat.session.resume) == ("prompt", f"work#{repo.head[:7]}", False)
    assert beat.position.agent_turns == 0


def test_vars_come_from_four_layers_of_which_the_later_wins(repo):
    assert repo.engine.next().content == "hello"
    repo.commit("tune", {".gtdrc": SMALL + "vars: {greeting: hi}\n"})
    assert repo.engine.next().content == "hi"
    repo.apply(repo.engine.enter("probe", {"greeting": " $(hey) = 'x' "}))
    assert repo.engine.next().position.vars["greeting"] == " $(hey) = 'x' "
    repo.env["GTD_GREETING"] = "yo"
    assert repo.engine.next().position.vars["greeting"] == "yo"


def test_one_engine_follows_changes_to_the_config(repo):
    engine = repo.engine
    assert engine.next().content == "hello"
    repo.write({".gtdrc": SMALL + "vars: {greeting: hi}\n"})
    assert engine.next().content == "hi"


def test_the_window_shows_the_work_as_uncommitted_and_is_no_change(repo):
    base = repo.head
    tip = play(repo, "gate")
    assert (repo.head, repo.git("rev-parse", "trunk")) == (base, tip)
    assert repo.git("status", "--porcelain") == "A  .gtd/REVIEW.md\nA  .gtd/TODO.md\n M a.txt\n?? b.txt"
    assert repo.engine.next().kind == "message"
    repo.land({".gtd/REVIEW.md": TICKED})
    assert repo.git("symbolic-ref", "HEAD") == "refs/heads/trunk"
    assert repo.git("status", "--porcelain") == ""
    assert repo.run("git", "rev-parse", "--verify", "refs/worktree/gtd/review-head").returncode


@pytest.mark.parametrize(
    ("edits", "comment"),
    [
        ({".gtd/REVIEW.md": TICKED}, "false"),
        ({".gtd/REVIEW.md": REVIEW + "\nRename it.\n"}, "true"),
        ({"b.txt": "better\n"}, "true"),
        ({"b.txt": None}, "true"),
        ({".gtd/TODO.md": "And c.\n"}, "true"),
    ],
)
def test_templates_get_the_verdict_on_the_review(repo, edits, comment):
    play(repo, "gate")
    repo.land(edits)
    assert repo.engine.next().content == f"# comment: {comment}"


def test_a_second_review_starts_at_the_first_round(repo):
    play(repo, "gate")
    repo.land({"b.txt": "better\n"})
    round_ = repo.head
    repo.land({".gtd/AGAIN.md": ""})
    play(repo, "writing")
    assert repo.engine.next().content == f"Write the review from {round_}."
    repo.land({".gtd/REVIEW.md": REVIEW + "- [ ] ./a.txt\n"})
    assert repo.head == round_


def test_a_malformed_file_fails_the_script_with_a_fix_prompt(repo, tmp_path):
    tip = play(repo, "writing")
    repo.write({".gtd/REVIEW.md": "no heading\n"})
    for script in (repo.engine.next().validate, repo.engine.land().scripts.combined):
        result = repo.bash(script, env={"GTD_FAILURE_FILE": str(tmp_path / "step")})
        assert result.returncode == 1
        assert ".gtd/REVIEW.md:1: " in result.stdout
        assert (tmp_path / "step").read_text() == "validate\n"
    assert repo.head == tip


def test_a_file_broken_after_the_decision_does_not_land(repo):
    tip = play(repo, "writing")
    repo.write({".gtd/REVIEW.md": REVIEW})
    landing = repo.engine.land()
    repo.write({".gtd/REVIEW.md": "no heading\n"})
    assert repo.bash(landing.scripts.combined).returncode == 1
    assert repo.head == tip


@pytest.mark.parametrize(
    ("formatter", "said"), [("exit 7", "formatter failed"), ("echo broken > .gtd/REVIEW.md", "put back")]
)
def test_a_formatters_failure_is_its_own(repo, tmp_path, formatter, said):
    repo.commit("format", {".gtdrc": SMALL + f"modes: {{review: {{format: '{formatter}'}}}}\n"})
    play(repo, "writing")
    repo.write({".gtd/REVIEW.md": REVIEW})
    result = repo.bash(repo.engine.land().scripts.combined, env={"GTD_FAILURE_FILE": str(tmp_path / "step")})
    assert (result.returncode, (tmp_path / "step").read_text()) == (1, "format\n")
    assert said in result.stderr
    assert repo.read(".gtd/REVIEW.md") == REVIEW


def test_what_the_formatter_writes_is_what_lands(repo):
    repo.commit("format", {".gtdrc": SMALL + "modes: {review: {format: 'echo >> <%= it.file %>'}}\n"})
    play(repo, "gate")
    assert repo.run("git", "show", "trunk:.gtd/REVIEW.md").stdout == REVIEW + "\n"


def test_a_validator_exits_with_its_own_code(repo):
    repo.commit("lint", {".gtdrc": SMALL + "modes: {review: {validate: 'echo too long; exit 9'}}\n"})
    play(repo, "writing")
    assert repo.bash(repo.engine.validate().script).returncode == 0
    repo.write({".gtd/REVIEW.md": REVIEW})
    result = repo.bash(repo.engine.validate().script)
    assert result.returncode == 9
    assert result.stdout.endswith("\n\ntoo long\n")


def test_a_long_message_leaves_the_script_short_enough_for_an_argument(repo):
    play(repo, "squashing")
    message = "feat: b\n\n" + "It says $(this) & 'that'.\n" * 12_000
    repo.write({"MESSAGE.md": message})
    assert repo.run("bash", "-c", repo.engine.land().scripts.required).returncode == 0
    assert repo.git("log", "-1", "--format=%B").startswith(f"{message}\nGtd-History: ")


def test_the_cost_is_a_number_in_templates(repo):
    repo.commit(
        "show", {".gtdrc": SMALL.replace("Build it.", "<%= it.processCost if it.processCost > 0 else 'free' %>")}
    )
    repo.land({"b.txt": ""})
    assert repo.engine.next().content == "free"
    repo.land(usage=gtd.Usage(Decimal("100.0")))
    assert repo.engine.next(retry=True).content == "100"


def test_an_attempt_at_the_initial_state_is_a_stall_and_not_a_success(repo):
    asking = SMALL.replace("actor: human\n          message: <%", "actor: agent\n          prompt: <%")
    repo.commit("ask", {".gtdrc": asking})
    landing = repo.land()
    assert (landing.subject, landing.settled) == ("gtd(agent): idle", False)
    assert repo.engine.next().kind == "stalled"
