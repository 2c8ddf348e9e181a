import json
import os
from datetime import UTC, datetime, timedelta

import pytest

from gtd_drivers.jobs.status import is_alive
from tests.drivers.fleet.harness import ASK, HANG, REVIEW, wait_for
from tests.support.repo import Repo


def test_pause_and_stop_wait_for_the_beat_and_hold_until_resume(fleet):
    run = fleet.start("run", *fleet.sketches(paused=HANG, stopped=HANG))
    for name, command in (("paused", "pause"), ("stopped", "stop")):
        fleet.hanging(name)
        assert "when its beat ends" in fleet(command, name).stdout
        fleet.release(name)
        wait_for(lambda name=name: fleet.recorded(name)["status"] != "running")
    assert {name: (job["status"], job["state"]) for name, job in fleet.jobs().items()} == {
        "paused": ("paused", "wording"),
        "stopped": ("stopped", "wording"),
    }
    fleet("resume", "paused")
    fleet.finish(run)
    fleet.run()
    assert (fleet.turns("paused"), fleet.turns("stopped")) == (["building", "wording"], ["building"])


@pytest.mark.full
def test_a_run_under_way_takes_up_a_job_that_is_accepted(fleet):
    run = fleet.start("run", *fleet.sketches(asks=ASK, slow=HANG))
    agent = fleet.hanging("slow")
    wait_for(lambda: fleet.recorded("asks")["status"] == "blocked")
    assert "slow: it is running" in fleet("resume", "--accept", "slow", "asks", status=1).stderr
    wait_for(lambda: fleet.recorded("asks")["status"] == "done")
    fleet("stop", "--now", "slow")
    fleet.finish(run, 1)
    assert not is_alive(agent)
    assert fleet.worktree("slow").exists("slow.txt")


def test_a_silent_dead_or_garbled_driver_is_never_shown_as_running(fleet):
    fleet.run(job=ASK)
    path = fleet.state_dir / "jobs/job/status.json"

    def status(age, pid):
        heartbeat = (datetime.now(UTC) - timedelta(seconds=age)).isoformat()
        path.write_text(json.dumps(fleet.recorded("job") | {"status": "running", "pid": pid, "heartbeat": heartbeat}))
        return fleet.statuses()["job"]

    assert [status(0, os.getpid()), status(31, os.getpid()), status(0, 2**22 + 1), status(0, "1")] == [
        "running",
        *["blocked"] * 3,
    ]
    path.write_text('{"status": "runn')
    assert fleet.statuses() == {"job": "blocked"}


def test_status_loads_neither_the_engine_nor_the_loop(fleet):
    fleet.run(job=":")
    result = fleet.repo.run("gtd-fleet", "status", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "gtd_drivers.jobs.status" in imported
    assert not imported & {"anyio", "gtd.engine", "pygit2", "rich", "structlog", "typer"}
    assert result.stdout.splitlines()[1].split()[:2] == ["job", "done"]


@pytest.mark.full
def test_rebase_takes_a_running_job_between_beats(fleet, repo):
    run = fleet.start("run", *fleet.sketches(job=HANG))
    fleet.hanging("job")
    repo.commit("meanwhile", {"b.txt": "b\n"})
    rebase = fleet.start("rebase", "job")
    wait_for(lambda: "Waiting" in rebase.output.read_text())
    fleet.release("job")
    fleet.finish(rebase)
    fleet.finish(run)
    assert repo.subjects("gtd/job")[:2] == ["feat: job", "meanwhile"]
    assert fleet.turns("job") == ["building", "wording"]


def test_rebase_keeps_the_turns_and_the_review_window(fleet, repo):
    repo.env["COST"] = "2"
    fleet.run(job=REVIEW)
    repo.install_hook("prepare-commit-msg", 'sed -i "1s/^/TICKET /" "$1"')
    repo.commit("meanwhile", {"b.txt": "b\n"})
    fleet("rebase", "job")
    worktree = fleet.worktree("job")
    position = worktree.engine.status().position
    assert (position.state, position.changes, position.cost, position.head) == ("reviewing", (), 2, repo.head)
    assert worktree.read("b.txt") == "b\n"


def test_a_rebase_that_conflicts_or_meets_edits_changes_nothing(fleet, repo):
    fleet.run(clashes=REVIEW, edited=REVIEW)
    repo.commit("meanwhile", {"clashes.txt": "Mine.\n"})
    fleet.worktree("edited").write({"edited.txt": "A remark.\n"})
    before = fleet.everything()
    errors = fleet("rebase", "clashes", "edited", status=1).stderr
    assert "conflicts with trunk in:\n  clashes.txt" in errors
    assert "uncommitted edits:\n  edited.txt" in errors
    assert fleet.everything() == before
    assert fleet.worktree("edited").read("edited.txt") == "A remark.\n"


def test_remove_refuses_unmerged_and_uncommitted_work_without_force(fleet, repo):
    fleet.run(unmerged=":", reviewed=REVIEW, edited=":")
    fleet("merge", "edited")
    fleet.worktree("edited").write({"notes.txt": "Mine.\n"})
    before = fleet.everything()
    assert fleet("remove", "unmerged", "reviewed", "edited", status=1).stderr.count("--force") == 3
    assert fleet.everything() == before
    fleet("remove", "--force", "unmerged", "reviewed", "gtd/edited")
    assert fleet.refs() == ["refs/heads/trunk"]
    assert list(fleet.worktree("edited").path.parent.iterdir()) == []


@pytest.mark.full
def test_only_force_removes_a_running_job_and_its_agent_ends_first(fleet):
    run = fleet.start("run", *fleet.sketches(job=HANG))
    agent = fleet.hanging("job")
    assert "running" in fleet("remove", "job", status=1).stderr
    fleet("remove", "--force", "job")
    assert not is_alive(agent)
    fleet.finish(run, 1)
    fleet.run(job=":")
    assert fleet.recorded("job")["status"] == "done"


@pytest.mark.full
def test_remove_refuses_to_lose_a_commit_in_a_submodule(fleet, repo, home):
    local = "-c", "protocol.file.allow=always", "submodule"
    repo.git(*local, "add", "-q", str(Repo.create(home / "library", repo.env).path), "library")
    repo.commit("add a library")
    fleet.run(changes=":", uses=":")
    for name in ("changes", "uses"):
        fleet.worktree(name).git(*local, "update", "-q", "--init")
    fleet.worktree("changes").git("-C", "library", "commit", "-q", "--allow-empty", "-m", "only here")
    fleet.worktree("changes").commit("take the new library")
    fleet("merge", "uses", "changes")
    assert "never pushed:\n  library" in fleet("remove", "changes", "uses", status=1).stderr
    assert list(fleet.jobs()) == ["changes"]


@pytest.mark.full
def test_a_rebase_that_is_cut_short_leaves_nothing_to_land(fleet, repo):
    fleet.run(job=ASK)
    tip = fleet.tip("job")
    repo.commit("meanwhile", {"b.txt": "b\n"})
    hook = repo.install_hook("reference-transaction", "! grep -q refs/gtd/briefs")
    fleet("rebase", "job", status=1)
    hook.unlink()
    fleet.run()
    assert (fleet.tip("job"), fleet.worktree("job").git("status", "--porcelain")) == (tip, "")
