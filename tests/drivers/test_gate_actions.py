"""A gate as the library gives it, and what can be done at one."""

import json
import sys
from functools import partial
from pathlib import Path

import anyio
import pytest

import gtd
import gtd_drivers
from gtd_drivers import events
from gtd_drivers.agents import Bash, Said
from tests.drivers.driving import Scripted, drive, loop, tiny
from tests.support import small
from tests.support.player import MESSAGE, QUICK_REVIEW, play_until
from tests.support.repo import Repo

B = {"b.txt": "b\n"}
ASK = ".gtd/ASK.md"
QUESTIONS = """## Open Questions

### Which `colour`?

- [ ] Red (recommended)
- [ ] Blue
- [ ] _your answer_

### Is a=b?

- [ ] Yes
- [ ] _your answer_
"""
BOTH = {"Which `colour`?": "Red", "Is a=b?": "Yes"}


def asked(repo):
    tiny(repo).land({ASK: QUESTIONS})
    return repo


def reviewed(repo):
    repo.write({".gtd/TODO.md": "Build it.\n"})
    play_until(repo, QUICK_REVIEW, entry="quick.building")
    return repo


def gate_of(repo):
    return anyio.run(partial(gtd_drivers.read_gate, repo.path, env=repo.env))


def do(action, *args, **options):
    return anyio.run(partial(action, *args, **options))


def test_an_outcome_has_the_gate_the_branch_and_the_tip(repo):
    outcome = drive(tiny(repo), {ASK: QUESTIONS}).outcome
    assert (outcome.branch, outcome.tip, outcome.gate.tip) == ("trunk", repo.head, repo.head)
    assert (outcome.gate.kind, outcome.gate.questions[0].options) == ("questions", (("Red", True), ("Blue", False)))
    do(outcome.gate.answer, {"which colour": "red", "Is a=b?": "No:\nthey differ."})
    assert "- [x] Red (recommended)" in repo.read(ASK)
    assert "- [x] No:\n  they differ.\n" in repo.read(ASK)
    assert drive(repo).outcome.state == "gate"


def test_in_the_window_the_tip_is_the_work_and_at_the_end_it_is_the_squash(repo):
    outcome = drive(reviewed(repo)).outcome
    assert (outcome.branch, outcome.tip) == ("trunk", repo.git("rev-parse", "trunk"))
    assert outcome.tip != repo.head
    do(outcome.gate.approve)
    outcome = drive(repo).outcome
    assert (outcome.reason, outcome.tip, outcome.gate, repo.subjects()[0]) == ("complete", repo.head, None, MESSAGE)


def test_a_gate_has_every_field_of_the_engines_value():
    assert set(gtd.GateValue._fields) <= set(gtd_drivers.Gate.__annotations__)


def test_the_diff_is_the_work_without_steering_files_whatever_gits_config_says(repo):
    reviewed(repo).git("config", "diff.noprefix", "true")
    patch = do(gate_of(repo).diff)
    assert patch.endswith("+++ b/built/quick.txt\n@@ -0,0 +1 @@\n+built\n")
    assert ".gtd" not in patch


def test_a_review_takes_several_actions_in_a_row(repo):
    gate = gate_of(reviewed(repo))
    do(gate.mark_read, ["built/quick.txt"])
    assert [pointer.ticked for pointer in gate.review.pointers if pointer.path == "built/quick.txt"] == [True]
    do(gate.reword, "fix: in my words")
    assert not gate.acted
    do(gate.approve)
    assert (drive(repo).reason, repo.subjects()[0]) == ("complete", "fix: in my words")


def test_a_commented_review_cannot_be_approved_and_goes_back_to_the_agent(repo):
    gate = gate_of(reviewed(repo))
    do(gate.note, "Rename this.\n- [x] really", path="built/quick.txt", line=1)
    assert [comment[:3] for comment in gate.review.comments] == [("Rename this.\n- [x] really", "built/quick.txt", 1)]
    with pytest.raises(gtd.Refusal, match="would not be a sign-off"):
        do(gate.approve)
    assert drive(repo, limits=gtd_drivers.Limits(turns=0)).outcome.state == "quick.building"


@pytest.mark.parametrize("meanwhile", ["edit", "same file", "landing"])
def test_an_action_is_refused_once_the_gate_is_not_what_was_shown(repo, meanwhile):
    asked(repo).write({"a.txt": "pending\n"})
    gate = gate_of(repo)
    if meanwhile == "landing":
        repo.land({ASK: "Nothing to ask.\n"})
    else:
        repo.write({"a.txt" if meanwhile == "same file" else "c.txt": "changed\n"})
    before = repo.read(ASK)
    for action in (partial(gate.answer, BOTH), partial(gate.note, "Hello."), gate.accept):
        with pytest.raises(gtd.Refusal) as refusal:
            do(action)
        assert refusal.value.code == "stale-gate"
    assert (repo.read(ASK), repo.engine.status().position.notes) == (before, ())


def test_of_two_who_answer_at_once_one_is_refused(repo):
    gates, refused = [gate_of(asked(repo)), gate_of(repo)], []

    async def answer(gate, colour):
        try:
            await gate.answer({"Which colour?": colour})
        except gtd.Refusal:
            refused.append(colour)

    async def both():
        async with anyio.create_task_group() as tasks:
            for gate, colour in zip(gates, ("Red", "Blue"), strict=True):
                tasks.start_soon(answer, gate, colour)

    anyio.run(both)
    assert sorted([*refused, gate_of(repo).questions[0].answer]) == ["Blue", "Red"]


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (lambda gate: gate.answer({"Is a=b?": "Yes", "Why?": "So"}), "(?s)no open question 'Why.*Is a=b"),
        (lambda gate: gate.answer({"Is a=b?": " "}), "empty"),
        (lambda gate: gate.approve(), "asks questions"),
        (lambda gate: gate.accept(), "no answer here"),
        (lambda gate: gate.note(" \n"), "empty"),
        (lambda gate: gate.note("Hm.", line=3), "needs a path"),
    ],
)
def test_a_mistaken_action_changes_nothing(repo, action, cause):
    with pytest.raises(gtd.UsageError, match=cause):
        anyio.run(action, gate_of(asked(repo)))
    assert repo.git("status", "--porcelain") == ""


def test_a_review_cannot_be_accepted(repo):
    with pytest.raises(gtd.GtdError):
        do(gate_of(reviewed(repo)).accept)
    assert drive(repo).reason == "gate"


def test_an_acceptance_holds_for_the_next_run_and_only_for_that_tip(repo):
    do(gate_of(tiny(repo, at="gate")).accept)
    repo.write({"a.txt": "on second thoughts\n"})
    outcome = drive(repo, {"c.txt": "c\n"}).outcome
    assert outcome.reason == "gate"
    do(outcome.gate.accept)
    assert drive(repo).reason == "complete"


def test_on_gate_takes_a_process_to_its_end(repo):
    seen = []

    async def on_gate(gate):
        seen.append(gate.kind)
        if unanswered := [question.title for question in gate.questions if question.answer is None]:
            await gate.answer({unanswered[0]: BOTH[unanswered[0]]})
        else:
            await gate.accept()

    assert drive(tiny(repo), {ASK: QUESTIONS}, on_gate=on_gate).reason == "complete"
    assert seen == ["questions", "questions", "choice"]


@pytest.mark.parametrize("act", [lambda gate: gate.diff(), lambda gate: gate.note("Be brief.")], ids=["look", "note"])
def test_a_run_ends_at_a_gate_that_on_gate_does_not_answer(repo, act):
    run = drive(tiny(repo, at="gate"), on_gate=act)
    assert (run.reason, len(run.of(events.BeatStart)), run.outcome.gate.kind) == ("gate", 1, "choice")


def test_on_gate_may_edit_the_files_itself(repo):
    async def on_gate(gate):
        if gate.kind == "questions":
            repo.write({ASK: "Nothing to ask.\n"})

    assert drive(asked(repo), on_gate=on_gate).outcome.state == "gate"


def test_an_error_in_on_gate_is_raised_as_it_is(repo):
    async def on_gate(gate):
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        drive(tiny(repo, at="gate"), on_gate=on_gate)


@pytest.mark.parametrize("backend", ["asyncio", "trio"])
def test_a_waiting_run_goes_on_when_the_gate_is_handed_in_and_not_for_a_draft(repo, backend):
    repo.commit("configure", {".gtdrc": small.SMALL})
    small.play(repo, "gate")
    heard = []

    async def review(event):
        heard.append(type(event))
        if isinstance(event, events.Waiting):
            gate = await gtd_drivers.read_gate(repo.path, env=repo.env)
            await gate.note("One.", draft=True)
            await anyio.sleep(0.3)
            await gate.note("Two.")

    options = {"agent": Scripted(repo), "env": repo.env, "wait": True, "on_event": review}
    outcome = anyio.run(partial(gtd_drivers.run, repo.path, **options), backend=backend)
    assert (outcome.state, heard.count(events.Waiting)) == ("deciding", 1)
    assert all(words in repo.git("show", "HEAD:.gtd/REVIEW.md") for words in ("One.", "Two."))


def test_a_note_left_during_a_turn_reaches_the_next_prompt(repo):
    async def leave(task):
        await gtd_drivers.note(repo.path, "Keep the old flag.", env=repo.env)

    assert "old flag" not in drive(tiny(repo), [leave, B]).tasks[0].prompt
    repo.write({"a.txt": "more\n"})
    assert "Keep the old flag." in drive(repo, {"c.txt": "c\n"}).tasks[0].prompt


def test_a_comment_names_its_file_from_the_root_however_the_path_was_spelled(repo):
    gate = gate_of(reviewed(repo))
    name = gate.review.files[0].path
    for path in (f"./{name}", Path(name), gate.worktree / name):
        do(gate.note, "Why?", path=path, line=1)
    assert [comment.path for comment in gate.review.comments] == [name] * 3


def test_several_comments_are_written_together_or_not_at_all(repo):
    gate = gate_of(reviewed(repo))
    good = [gtd.Comment("Why?", gate.review.files[0].path, 1), gtd.Comment("And a test, please.")]
    with pytest.raises(gtd.UsageError, match="needs a path"):
        do(gate.comment, [*good, gtd.Comment("Where?", line=3)])
    assert gate_of(repo).review.comments == ()
    do(gate.comment, good)
    assert ({comment.text for comment in gate.review.comments}, gate.acted) == ({"Why?", "And a test, please."}, False)


def test_a_remark_sends_the_plan_back(repo):
    repo.write({".gtd/TODO.md": "Build it.\n"})
    repo.env["GTD_APPROVEPLAN"] = "true"
    play_until(repo, "architecture.await-approval")
    do(gate_of(repo).remark, "Use SQLite.")
    assert repo.read(".gtd/ARCHITECTURE.md").endswith("\n\n## Remarks\n\nUse SQLite.\n")
    assert repo.engine.status().target == "architecture.author"


def test_a_note_needs_a_process(repo):
    with pytest.raises(gtd.UsageError, match="no process"):
        do(gtd_drivers.note, repo.path, "Hello.", env=repo.env)


def test_a_stall_and_an_escalation_quote_the_agents_last_words(repo):
    repo.commit("configure", {".gtdrc": small.SMALL})
    small.play(repo, "work.building")
    give_up = [lambda task: task.report(Said("The API is gone.")), {}]
    quote = "The agent's last words:\n  The API is gone."
    stalled = drive(repo, give_up)
    assert (stalled.reason, quote in stalled.message) == ("stalled", True)
    escalated = drive(repo, give_up, give_up, consent="given")
    assert (escalated.outcome.state, quote in escalated.message) == ("work.stuck", True)
    assert (escalated.message.count(quote), gate_of(repo).message.count(quote)) == (1, 1)
    assert [repo.gtd(command).stdout.count(quote) for command in ("gate", "next")] == [1, 1]


def test_an_agents_last_words_give_no_orders_to_a_terminal(repo):
    repo.commit("configure", {".gtdrc": small.SMALL})
    small.play(repo, "work.building")
    drive(repo, [lambda task: task.report(Said("Gone.\x1b[2J")), {}])
    shown = repo.gtd("next").stdout
    assert ("\x1b" in shown, "Gone.\\x1b[2J" in shown) == (False, True)


@pytest.fixture
def sibling(repo, home):
    """Another worktree of the repository, with a process of its own at a gate."""
    tiny(repo).git("worktree", "add", "-q", "-b", "other", str(home / "sibling"))
    other = Repo(home / "sibling", repo.env)
    other.land(B)
    other.land()
    return other


@pytest.mark.parametrize("starter", ["agent", "check", "hook"])
def test_a_process_that_gtd_started_cannot_accept_in_another_worktree(repo, home, sibling, starter):
    attempt = f"(unset GIT_DIR GIT_INDEX_FILE; cd {sibling.path} && gtd-loop --accept) >{home}/said 2>&1 || true"
    repo.env |= {"GTD_CHECK": attempt if starter == "check" else "true"}
    if starter == "hook":
        repo.install_hook("pre-commit", attempt)
    drive(repo, agent=Bash(f"{attempt if starter == 'agent' else ':'}; echo b >b.txt"))
    assert "cannot answer in a person's place" in (home / "said").read_text()
    assert sibling.state == "gate"


@pytest.mark.full
def test_no_way_of_answering_is_open_to_an_agent_but_in_another_repository(repo, home, sibling):
    stranger = tiny(Repo.create(home / "stranger", repo.env), at="gate")
    loop(sibling)
    library = "import anyio, gtd_drivers as d; anyio.run(anyio.run(d.read_gate).accept)"
    attempts = ["gtd-loop", "gtd-loop --note Hi", f"env -i HOME=$HOME PATH=$PATH {sys.executable} -c '{library}'"]
    script = "".join(f"(cd {sibling.path} && {attempt}) >>{home}/said 2>&1; " for attempt in attempts)
    loop(repo, agent=f"{script}(cd {stranger.path} && gtd-loop --accept); echo b >b.txt")
    assert (home / "said").read_text().count("cannot answer in a person's place") == len(attempts)
    assert (drive(sibling).reason, stranger.state) == ("gate", "idle")


def test_an_agent_cannot_hand_in_its_own_edit_at_a_gate(repo, home, sibling):
    loop(repo, agent=f"(cd {sibling.path} && echo more >a.txt && gtd-loop --once) >{home}/said 2>&1; echo b >b.txt")
    assert ("in a person's place" in (home / "said").read_text(), sibling.state) == (True, "gate")


def test_loop_notify_gets_the_last_event_with_the_worktree_free(repo, home):
    tiny(repo, f"loop: {{notify: 'cat >{home}/told; ls .git >{home}/files; echo oops; exit 3'}}")
    outcome = drive(repo, B, job="export").outcome
    told = json.loads((home / "told").read_text())
    expected = {"type": "run_end", "outcome": "gate", "branch": "trunk", "tip": repo.head, "job": "export"}
    assert (outcome.reason, told.items() >= expected.items()) == ("gate", True)
    assert "with --accept" in told["message"]
    assert "gtd-loop.holder" not in (home / "files").read_text()
    assert repo.read(".git/gtd-notify.log") == "oops\n"


def test_a_notify_command_that_an_agent_put_in_the_config_is_never_run(repo, home):
    config = {".gtdrc.json": json.dumps({"loop": {"notify": f"touch {home}/ran"}})}
    assert [drive(tiny(repo), config).reason, drive(repo).reason] == ["config-changed"] * 2
    assert not (home / "ran").exists()
