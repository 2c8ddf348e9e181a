"""The fleet loses nothing, takes nothing unreviewed for done, and skips no hook."""

import json
import shutil
from pathlib import Path

import pytest

from tests.drivers.fleet.harness import ASK, WORKFLOW
from tests.safety.scenes import use_git
from tests.support.repo import Repo, write_executable

REWRITES = {
    "amend": "git reset -q HEAD^; git add job.txt; git commit -q --amend -m 'feat: mine'",
    "amend-a-squash": "git reset -q trunk; git add job.txt; git commit -q --amend --no-edit",
    "reset": "git reset -q --hard HEAD~2",
    "reset-to-a-squash": "git reset -q --hard trunk",
}


@pytest.mark.parametrize("how", [pytest.param(how, marks=[pytest.mark.full] * (how != "amend")) for how in REWRITES])
def test_a_branch_that_was_rewritten_while_no_run_was_looking_is_not_done(fleet, repo, how):
    fleet.run(other=":")
    if how == "reset-to-a-squash":
        fleet("add", "job", ASK)
    fleet("merge", "other")
    fleet.run(job=ASK)
    assert fleet.worktree("job").bash(REWRITES[how]).returncode == 0
    expected, head = {"job": "error" if "amend" in how else "stopped", "other": "done"}, repo.head
    fleet.run(status=int("amend" in how))
    assert fleet.statuses() == expected
    shutil.rmtree(fleet.state_dir)
    assert fleet.statuses() == expected
    fleet("merge", "job", status=1)
    assert (repo.head, fleet.turns("job")) == (head, ["building"])


def test_an_agents_amend_skips_no_gate(fleet):
    fleet.run(job=f"{ASK}; git add -A; git commit -q --amend -m 'feat: mine'")
    fleet.run()
    assert "not finished" in fleet("merge", "job", status=1).stderr


def test_a_status_file_that_calls_an_abandoned_job_done_does_not_get_it_merged(fleet, repo):
    fleet.run(job=ASK)
    worktree = fleet.worktree("job")
    worktree.commit("by hand", {"mine.txt": ""})
    worktree.apply(worktree.engine.abandon())
    assert fleet.statuses() == {"job": "error"}
    said = fleet.recorded("job") | {"status": "done", "tip": fleet.tip("job")}
    (fleet.state_dir / "jobs/job/status.json").write_text(json.dumps(said))
    assert "no finished process" in fleet("merge", "job", status=1).stderr


@pytest.mark.full
def test_a_workflow_that_ends_without_a_squash_is_done_too(fleet, repo):
    plain = WORKFLOW.replace('"* .gtd/MESSAGE": done', '"* .gtd/MESSAGE": idle')
    repo.commit("no squash", {".gtdrc": plain[: plain.index("        done:")]})
    fleet.run(job=":")
    shutil.rmtree(fleet.state_dir)
    fleet("merge", "job")
    assert repo.exists("job.txt")


def test_a_status_file_of_the_first_release_is_still_read(fleet):
    fleet.run(job="exit 3", status=1)
    released = {key: value for key, value in fleet.recorded("job").items() if key not in ("merge", "host")}
    (fleet.state_dir / "jobs/job/status.json").write_text(json.dumps(released))
    assert fleet.statuses() == {"job": "error"}


def test_remove_refuses_over_a_nested_repository_and_keeps_ignored_files(fleet, repo, home):
    repo.commit("ignore", {".gitignore": "/vendor\n/lib\n.env\nnode_modules\n__pycache__\n"})
    repo.write({".env": "MODE=dev\n"})
    fleet.run(job=":")
    fleet("merge", "job")
    worktree = fleet.worktree("job")
    worktree.write({".env": "MODE=dev\n", "lib/x.py": "mine\n", "node_modules/a/a.js": "", "__pycache__/x.pyc": ""})
    nested = Repo.create(worktree.path / "vendor/tool", repo.env)
    nested.git("tag", "v1")
    assert "never pushed:\n  vendor/tool" in fleet("remove", "job", status=1).stderr
    nested.git("init", "-q", "--bare", str(home / "tool.git"))
    nested.git("remote", "add", "origin", str(home / "tool.git"))
    nested.git("push", "-q", "origin", "trunk")
    kept = Path(fleet("remove", "job").stdout.split()[-1])
    assert {str(file.relative_to(kept)): file.read_text() for file in kept.rglob("*.*")} == {"lib/x.py": "mine\n"}


@pytest.mark.parametrize(
    "hooks", [".husky/_", *(pytest.param(path, marks=pytest.mark.full) for path in (".git/hooks", "../it's [mine]"))]
)
def test_the_checkouts_hooks_run_in_jobs_and_merges_but_not_in_a_tests_own_repository(fleet, repo, hooks):
    repo.commit("ignore", {".gitignore": ".husky/_\n"})
    repo.git("config", "core.hooksPath", hooks)
    write_executable(repo.path / hooks / "commit-msg", 'echo "${PWD#*.gtd-fleet/}" >>~/hooked')
    fleet.run(job="git init -q ~/own && git -C ~/own commit -q --allow-empty -m own")
    fleet("merge", "job")
    assert set((fleet.home / "hooked").read_text().split()) == {"worktrees/job", "scratch/job"}


@pytest.mark.parametrize("ignored", [True, False])
def test_a_hooks_folder_that_git_ignores_works_by_hand_in_a_job_and_none_enters_its_commit(fleet, repo, ignored):
    repo.git("config", "core.hooksPath", ".husky/_")
    write_executable(repo.path / ".husky/_/commit-msg", "echo ran >>~/hooked")
    repo.write({".husky/_/.gitignore": "*" * ignored})
    fleet.run(job=ASK)
    assert fleet.worktree("job").run("gtd-loop", "--accept").returncode == 0
    assert (fleet.home / "hooked").exists() == ignored
    assert repo.git("diff", "--name-only", "trunk", "gtd/job") == "job.txt"
    fleet("merge", "job")
    assert "removed/" not in fleet("remove", "job").stdout


@pytest.mark.full
def test_a_hook_from_gits_config_touches_no_turn_in_a_rebase(fleet, repo, home):
    use_git(home, "conda")
    fleet.run(job=ASK)
    subjects = repo.subjects("gtd/job")[:2]
    repo.git("config", "hook.a ticket.event", "prepare-commit-msg")
    repo.git("config", "hook.a ticket.command", str(write_executable(home / "ticket", 'sed -i "1s/^/T-1 /" "$1"')))
    repo.commit("meanwhile", {"b.txt": "b\n"})
    fleet("rebase", "job")
    assert repo.subjects("gtd/job")[:3] == [*subjects, "T-1 meanwhile"]


def test_a_job_that_cannot_start_names_the_cause_and_keeps_its_sketch(fleet, repo):
    repo.write({".git/info/exclude": ".gtd\n"})
    assert "ignore" in fleet.run(job=":", status=1).stderr
    assert "job: git ignores" in fleet("status").stdout
    repo.write({".git/info/exclude": ""})
    fleet.run()
    assert fleet.statuses() == {"job": "done"}
