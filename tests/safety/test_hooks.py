"""Which hooks run, and when."""

import pytest

from tests.safety.scenes import MESSAGE, failure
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
