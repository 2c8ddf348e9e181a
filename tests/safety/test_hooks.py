"""Which hooks run, and when."""

import pytest

from tests.safety.scenes import MESSAGE, failure, use_git
from tests.support.repo import Repo
from tests.support.small import play

HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")


def test_turns_that_change_code_run_pre_commit_and_the_squash_the_message_hooks(at, home):
    repo = at("idle")
    for hook in HOOKS:
        repo.install_hook(hook, f"echo {hook} $(git diff --cached --name-only) >>~/ran")
    play(repo, "work.checking")
    repo.land({".gtd/RED.md": "red\n", "by-a-script.txt": "x\n"})
    repo.land({".gtd/RED.md": None})
    play(repo, "gate")
    repo.land({"b.txt": "the reviewer's\n"})
    play(repo, "squashing")
    repo.land(MESSAGE)
    ran = (home / "ran").read_text().splitlines()
    assert ran == ["pre-commit a.txt b.txt", "pre-commit b.txt", "prepare-commit-msg", "commit-msg"]


def test_what_a_failing_hook_rewrites_is_staged_for_one_more_run(at):
    repo = at("work.building")
    repo.install_hook("pre-commit", "grep -q tidy b.txt || { echo tidy >b.txt; exit 1; }")
    repo.land({"b.txt": "messy\n"})
    assert (repo.git("show", "HEAD:b.txt"), repo.git("status", "--porcelain")) == ("tidy", "")


@pytest.mark.parametrize(("body", "runs"), [("exit 1", 1), ("echo more >>b.txt; exit 1", 2)])
def test_a_hook_that_keeps_failing_lands_nothing(at, home, body, runs):
    repo = at("work.building")
    repo.install_hook("pre-commit", f"echo run >>~/ran; {body}")
    repo.write({"b.txt": "b\n"})
    assert failure(repo, repo.engine.land().scripts.combined) == "hook"
    assert (repo.state, (home / "ran").read_text().count("run")) == ("work.building", runs)


def test_a_hook_may_reword_the_squash_and_restore_still_knows_it(at):
    repo = at("squashing")
    tip = repo.head
    repo.install_hook("commit-msg", 'echo "TICKET-1 reworded" >"$1"')
    repo.land(MESSAGE)
    assert repo.git("log", "-1", "--format=%B") == f"TICKET-1 reworded\n\nGtd-History: {tip}"
    repo.apply(repo.engine.restore())
    assert repo.head == tip


@pytest.mark.parametrize(("second", "said"), [("true", ""), ("echo again; false", "reformatted\nagain\n")])
def test_the_output_of_a_failed_run_is_hidden_if_the_second_passes(at, second, said):
    repo = at("work.building")
    repo.install_hook(
        "pre-commit", f"if grep -q tidy b.txt; then {second}; else echo tidy >b.txt; echo reformatted; false; fi"
    )
    repo.write({"b.txt": "messy\n"})
    assert repo.bash(repo.engine.land().scripts.combined).stderr.partition("gtd: ")[0] == said


@pytest.mark.parametrize("place", ["hooks-path", "linked-worktree"])
def test_a_hook_is_found_wherever_git_looks(at, place):
    repo = at("work.building")
    if place == "hooks-path":
        repo.git("config", "core.hooksPath", "../elsewhere")
    else:
        repo.git("worktree", "add", "-q", "../other")
        repo = Repo(repo.path.parent / "other", repo.env)
    repo.install_hook("pre-commit", "exit 1")
    repo.write({"b.txt": "b\n"})
    assert failure(repo, repo.engine.land().scripts.combined) == "hook"


@pytest.mark.full
def test_hooks_in_the_config_run_as_files_do_and_never_for_a_reading(at, home):
    use_git(home, "conda")
    repo = at("work.building")
    for hook in HOOKS:
        repo.git("config", f"hook.my-{hook}.event", hook)
        repo.git("config", f"hook.my-{hook}.command", f"echo {hook} >>~/ran; true")
    play(repo, "gate")
    repo.git("config", "hook.watcher.event", "post-index-change")
    repo.git("config", "hook.watcher.command", "echo reading >>~/ran; true")
    assert repo.engine.status().position.changes == ()
    repo.git("config", "--remove-section", "hook.watcher")
    play(repo, "squashing")
    repo.land(MESSAGE)
    assert (home / "ran").read_text().split() == ["pre-commit", "prepare-commit-msg", "commit-msg"]
