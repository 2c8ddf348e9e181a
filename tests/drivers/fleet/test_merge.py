import shutil

import pytest

from gtd_drivers.jobs.status import is_alive
from tests.drivers.fleet.harness import ASK
from tests.support.repo import Repo


def test_merge_puts_each_commit_on_top_and_keeps_edits_that_are_not_in_the_way(fleet, repo):
    fleet.run(one=":", two=":")
    shutil.rmtree(fleet.worktree("two").path)
    repo.commit("meanwhile", {"b.txt": "b\n"})
    repo.write({"a.txt": "Staged.\n"})
    repo.git("add", "a.txt")
    repo.write({"b.txt": "Edited.\n"})
    repo.env |= {
        "GTD_LOOP_SETUP": 'touch "$HOME/$GTD_FLEET_JOB.ready"',
        "GTD_TESTCOMMAND": "ls b.txt one.txt ~/*.ready",
    }
    fleet("merge", "one", "two")
    assert repo.subjects()[:3] == ["feat: two", "feat: one", "meanwhile"]
    assert repo.git("status", "--porcelain") == "M  a.txt\n M b.txt"
    assert fleet.worktree("one").git("status", "--porcelain") == ""
    assert "nothing that trunk lacks" in fleet("merge", "one").stdout
    fleet("remove", "one", "two")


def test_a_merge_that_fails_for_any_reason_changes_nothing(fleet, repo):
    fleet.run(job="echo new >a.txt")
    base = repo.head

    def fails(cause, *options, **env):
        before = fleet.everything()
        assert cause in fleet("merge", "job", *options, status=1, env=env).stderr
        assert fleet.everything() == before
        repo.git("reset", "-q", "--hard", base)
        repo.git("clean", "-qfdx")

    repo.commit("clash", {"a.txt": "other\n"})
    fails("conflicts with trunk")
    repo.commit("red", {"broken": ""})
    fails("the suite exited 1")
    fails("was killed", GTD_TESTCOMMAND="kill -9 $$")
    fails("took over 0.5 s", "--script-timeout=0.5", GTD_TESTCOMMAND="sleep 60")
    fails("is empty", GTD_TESTCOMMAND=" # later\n")
    repo.write({"a.txt": "Mine.\n"})
    fails("in the way")
    repo.commit("ignore", {".gitignore": "job.txt\n", "job.txt": "Mine, and ignored.\n"})
    fails("in the way")
    repo.land({".gtd/TODO.md": "Mine.\n"})
    fails("middle of a process")
    for name in ("pre-commit", "commit-msg"):
        hook = repo.install_hook(name, f"echo no from {name}; exit 1")
        fails(f"no from {name}")
        hook.unlink()
    (repo.path / ".git/refs/heads/trunk.lock").touch()
    before = fleet.everything()
    assert "trunk.lock" in fleet("merge", "job", status=1).stderr
    assert fleet.everything() == before


def test_a_commit_made_while_the_suite_runs_is_kept_and_nothing_untested_lands(fleet, repo):
    fleet.run(job=":")
    racing = {"GTD_TESTCOMMAND": 'git -C "$GTD_FLEET_CHECKOUT" commit -q --allow-empty -m raced'}
    assert "moved while" in fleet("merge", "job", status=1, env=racing).stderr
    assert repo.subjects()[:2] == ["raced", "configure"]


def test_a_job_has_no_say_in_how_it_is_tested_and_must_be_finished(fleet, repo):
    fleet.run(cheats=":", asks=ASK)
    fleet.worktree("cheats").commit("cheat", {"broken": "", ".gtdrc.json": "{}", ".gtdrc": "vars: {testCommand: ':'}"})
    errors = fleet("merge", "cheats", "asks", status=1).stderr
    assert "Its tests fail, so it was not merged." in errors
    assert "cheats: the suite exited 1" in errors
    assert 'asks: it is not finished: it rests at "asking"' in errors


@pytest.mark.parametrize("elsewhere", [False, True])
def test_the_target_may_be_checked_out_elsewhere_or_nowhere(fleet, repo, home, elsewhere):
    fleet.run(job=":")
    repo.git("switch", "-qc", "other")
    if elsewhere:
        repo.git("worktree", "add", "-q", str(home / "second"), "trunk")
    fleet("merge", "job")
    assert (repo.subjects("trunk")[0], repo.subjects()[0], repo.exists("job.txt")) == ("feat: job", "configure", False)
    if elsewhere:
        assert Repo(home / "second", repo.env).git("status", "--porcelain") == ""


@pytest.mark.full
def test_the_merged_commit_is_signed_and_has_passed_the_hooks(fleet, repo, home):
    fleet.run(job=":")
    repo.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", str(home / "key"))
    for key, value in {"gpg.format": "ssh", "user.signingKey": str(home / "key"), "commit.gpgSign": "true"}.items():
        repo.git("config", key, value)
    repo.install_hook("commit-msg", 'echo "Checked-by: hook" >>"$1"')
    fleet("merge", "job")
    commit = repo.git("cat-file", "commit", "trunk")
    assert "gpgsig" in commit
    assert commit.endswith("Checked-by: hook")


@pytest.mark.full
def test_merge_brings_only_the_jobs_own_change_and_only_once(fleet, repo):
    repo.commit("regretted", {"regret.txt": ""})
    repo.git("switch", "-q", "--detach")
    fleet.run(job=":", picked=":")
    repo.git("switch", "-qC", "trunk", "HEAD^")
    repo.git("cherry-pick", "gtd/picked")
    assert "--onto" in fleet("merge", "job", status=1).stderr
    fleet("merge", "--onto", "trunk", "job", "picked")
    assert repo.subjects()[:3] == ["feat: job", "feat: picked", "configure"]
    assert "regret.txt" not in repo.files()


@pytest.mark.full
def test_a_merge_that_is_killed_changes_nothing_and_can_be_made_again(fleet, repo):
    fleet.run(job=":")
    head = repo.head
    merge = fleet.start("merge", "job", env={"GTD_TESTCOMMAND": "echo $$ >~/suite.pid; exec sleep 60"})
    suite = fleet.hanging("suite")
    merge.kill()
    fleet.finish(merge, -9)
    assert repo.head == head
    fleet("merge", "job")
    assert (repo.subjects()[0], is_alive(suite)) == ("feat: job", False)


def test_status_tells_merged_unmerged_and_conflicting_apart(fleet, repo):
    fleet.run(first="echo one >a.txt", second="echo two >a.txt", apart=":", asks=ASK)

    def states():
        return {name: job["merge"] for name, job in fleet.jobs().items()}

    assert states() == {"first": "unmerged", "second": "unmerged", "apart": "unmerged", "asks": None}
    fleet("merge", "first")
    assert states() == {"first": "merged", "second": "conflicting", "apart": "unmerged", "asks": None}
    assert "second  done (conflicting)" in fleet("status").stdout

    worktree = fleet.worktree("second")
    worktree.git("rebase", "-Xtheirs", "trunk")
    assert states()["second"] == "unmerged"
    fleet("merge", "second")
    assert (repo.read("a.txt"), states()["second"]) == ("two\n", "merged")


def test_a_squash_counts_though_a_hook_has_added_a_paragraph_below_its_trailer(fleet, repo):
    repo.install_hook("commit-msg", 'printf "\\nSee the ticket.\\n" >>"$1"')
    fleet.run(job=":")
    fleet("merge", "job")
    assert repo.exists("job.txt")
