"""Commits made during an agent's turn: the agent's become its edits, and a person's stay."""

from threading import Timer

import pytest

from tests.drivers.driving import drive, failing, loop, saved, shell, spending, tiny

B = {"b.txt": "b\n"}


def committing(repo, files, options=""):
    return [files, shell(repo, f"git add -A; git commit -q {options} -m 'by the agent'")]


def person_committing(repo):
    def move(task):
        repo.write({"mine.md": "mine\n"})
        repo.git("add", "mine.md")
        repo.git("commit", "-q", "-m", "by the person")

    return [move]


@pytest.mark.parametrize("detached", [False, True])
def test_the_agents_own_commits_are_folded_into_its_turn(repo, detached):
    tip = tiny(repo).head
    if detached:
        repo.git("checkout", "-q", "--detach")
    drive(repo, [*committing(repo, B), *committing(repo, {"c.txt": "c\n"}), {"d.txt": "d\n"}], once=True)
    assert (repo.git("rev-parse", "HEAD^"), repo.subjects()[0]) == (tip, "gtd(agent): work → check")
    assert {"b.txt", "c.txt", "d.txt"} <= set(repo.files())


def test_undo_refuses_while_a_turn_runs_but_not_after_a_failure_or_a_kill(repo):
    tiny(repo, at="gate").land({"a.txt": "again\n"})
    tries = []
    drive(repo, [lambda task: tries.append(repo.gtd("undo")), failing("error")])
    assert (tries[0].returncode, "at work here" in tries[0].stderr) == (1, True)
    assert repo.gtd("undo").returncode == 0
    assert loop(repo, agent="kill -9 $PPID").returncode == -9
    assert repo.gtd("undo").returncode == 0


def test_an_abandon_during_a_turn_stops_the_run_and_leaves_all_work_in_the_tree(repo):
    run = drive(tiny(repo), [B, lambda task: repo.apply(repo.engine.abandon()), {"c.txt": "c\n"}])
    assert (run.reason, repo.state, repo.subjects()[0]) == ("error", "idle", "configure")
    assert (repo.read("b.txt"), repo.read("c.txt")) == ("b\n", "c\n")


def test_an_agent_that_lands_its_own_turn_is_folded_too(repo):
    tip = tiny(repo).head
    drive(repo, [B, shell(repo, "gtd land | bash"), spending("1")], once=True)
    assert (repo.git("rev-parse", "HEAD^"), repo.engine.status().position.cost) == (tip, 1)


def test_an_agents_amend_is_folded_and_the_amended_turn_stays(repo):
    tip = tiny(repo).head
    drive(repo, committing(repo, B, "--amend"), once=True)
    assert (repo.git("rev-parse", "HEAD^"), repo.state, repo.read("b.txt")) == (tip, "check", "b\n")


@pytest.mark.parametrize(
    "move",
    [
        "git reset -q --soft HEAD^",
        "git reset -q --hard HEAD^",
        "git merge -q --no-ff -m merged $(git commit-tree -p HEAD -m side HEAD^{tree})",
    ],
)
def test_after_an_agents_reset_or_merge_the_branch_is_put_back_and_the_run_stops(repo, move):
    tip = tiny(repo).head
    run = drive(repo, [B, shell(repo, move)])
    assert (run.reason, repo.head, repo.state, repo.read("b.txt")) == ("error", tip, "work", "b\n")
    assert "back where it was" in run.message


def test_edits_from_before_the_turn_outlive_an_agent_that_cleans_the_tree(repo):
    tiny(repo).write({"a.txt": "my edit\n", "dir/new *.md": "my file\n"})
    drive(repo, [shell(repo, "git reset -q --hard; git clean -qfd"), B], once=True)
    assert (saved(repo, "a.txt"), saved(repo, "dir/new *.md")) == ({"my edit"}, {"my file"})


@pytest.mark.parametrize("order", ["p", "pa", "ap", "apa", "pm", "pr"])
def test_a_persons_commit_stays_and_interrupts_whatever_the_agent_does_around_it(repo, order):
    tip = tiny(repo).head
    moves = {
        "p": person_committing(repo),
        "a": [shell(repo, "echo c >>c.txt; git add c.txt; git commit -qm 'by the agent'")],
        "m": committing(repo, {"c.txt": "c\n"}, "--amend"),
        "r": [shell(repo, f"git reset -q --soft {tip}")],
    }
    run = drive(repo, [part for letter in order for part in moves[letter]] + [B])
    assert (run.reason, repo.subjects()[0]) == ("error" if "r" in order else "stalled", "by the person")
    assert (repo.engine.status().position.interrupted, repo.read("b.txt")) == (True, "b\n")
    assert repo.exists("c.txt") == bool({"a", "m"} & set(order))


def test_after_a_resume_the_finished_turn_lands_without_being_paid_for_again(repo):
    assert "gtd resume" in drive(tiny(repo), [B, *person_committing(repo), spending("2")]).message
    repo.apply(repo.engine.resume())
    run = drive(repo)
    assert (run.reason, run.outcome.cost) == ("gate", 2)
    assert "by the person" in repo.subjects()


def test_without_a_reflog_no_commit_is_taken_for_the_agents(repo):
    tiny(repo).git("config", "core.logAllRefUpdates", "false")
    repo.run("rm", "-r", ".git/logs")
    assert (drive(repo, person_committing(repo)).reason, repo.subjects()[0]) == ("stalled", "by the person")


def test_folding_waits_for_another_program_that_holds_the_index(repo):
    lock = repo.path / ".git" / "index.lock"
    tip = tiny(repo).head
    held = [lambda task: lock.touch(), lambda task: Timer(0.3, lock.unlink).start()]
    drive(repo, [*committing(repo, B), *held], once=True)
    assert (repo.git("rev-parse", "HEAD^"), repo.state) == (tip, "check")


def test_a_failed_turns_commits_become_pending_edits(repo):
    tip = tiny(repo).head
    drive(repo, [*committing(repo, B), failing("crashed")])
    assert (repo.head, repo.engine.status().position.changes) == (tip, (("A", "b.txt"),))


def test_an_agent_cannot_commit_its_way_past_the_refusal_of_a_secret(repo):
    tip = tiny(repo).head
    assert drive(repo, committing(repo, {".env": "KEY=1\n", **B})).reason == "refused"
    assert repo.head == tip


def test_an_agent_cannot_stage_its_way_past_it_but_a_person_can(repo):
    tip = tiny(repo).head
    assert drive(repo, [{".env": "KEY=1\n", **B}, shell(repo, "git add -A")]).reason == "refused"
    assert repo.head == tip
    repo.git("add", ".env")
    drive(repo, once=True)
    assert ".env" in repo.files()


@pytest.mark.parametrize(
    ("by_agent", "move"),
    [
        (True, "git checkout -q -b other"),
        (True, "git checkout -q --detach"),
        (True, "git checkout -q --orphan other"),
        (False, "git reset -q --soft HEAD^"),
        (False, "git commit -q --amend -m amended"),
        (False, "git merge -q --no-ff -m merged $(git commit-tree -p HEAD -m side HEAD^{tree})"),
    ],
)
def test_any_other_move_of_head_stops_the_run_and_is_left_alone(repo, by_agent, move):
    left = []

    def where():
        return repo.read(".git/HEAD"), repo.git("for-each-ref")

    moving = shell(repo, move) if by_agent else lambda task: repo.bash(move).check_returncode()
    run = drive(tiny(repo), [B, moving, lambda task: left.append(where())])
    assert (run.reason, [where()]) == ("error", left)
    assert "HEAD moved" in run.message
