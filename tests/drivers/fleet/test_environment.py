"""What a job's tests run in, and that no fix is paid for when that is at fault."""

import json
import sys

import pytest

from tests.drivers.fleet.harness import ASK, Harness
from tests.support.player import AGENT_CMD


@pytest.fixture
def bundled(repo, home):
    harness = Harness(repo, home)
    repo.env |= {"GTD_LOOP_AGENT_CMD": f'echo "$GTD_FLEET_JOB $GTD_LOOP_STATE" >>~/turns; {AGENT_CMD}'}
    return harness


def test_a_red_baseline_names_setup_which_then_runs_in_the_existing_job(bundled, repo):
    repo.commit("ignore", {".gitignore": "deps\n"})
    repo.env |= {"GTD_TESTCOMMAND": "test -e deps", "AGENT_SHORT": "1"}
    assert bundled.run(job="Do it.", other="Do it.").stdout.count("loop.setup") == 1
    assert "`gtd-fleet resume --accept job other`" in bundled("status").stdout
    bundled("remove", "--force", "other")
    assert bundled.turns("job") == []
    repo.write({".gtdrc": "loop: {setup: touch deps}\n"})
    assert "in the next `gtd-fleet run`" in bundled("resume", "--accept", "job").stdout
    assert "loop.setup" not in bundled.run().stdout
    assert bundled.recorded("job")["state"] == "build.review.await-review"


def test_a_changed_setup_runs_again_beside_a_persons_edits_and_may_still_leave_nothing(fleet, repo):
    repo.env["GTD_LOOP_SETUP"] = "echo first >>~/ran"
    fleet.run(job=ASK)
    fleet.run()
    fleet.worktree("job").write({"answer.txt": "Yes.\n"})
    repo.env["GTD_LOOP_SETUP"] = "touch junk"
    for _ in range(2):
        errors = fleet.run(status=1).stderr
        assert ("junk" in errors, "answer.txt" in errors) == (True, False)
    fleet.worktree("job").write({"junk": None})
    repo.env["GTD_LOOP_SETUP"] = "echo second >>~/ran"
    fleet.run()
    assert (fleet.home / "ran").read_text().split() == ["first", "second"]
    assert "answer.txt" in repo.files("gtd/job")


@pytest.mark.full
def test_suites_that_collide_run_again_alone_and_each_job_has_its_own_slot(bundled, repo):
    # The first run of each waits for the other's, and both then fail, as over a shared port.
    repo.env["GTD_TESTCOMMAND"] = """
        [ ! -e ~/"$GTD_FLEET_JOB.slot" ] || exit 0
        echo "$GTD_FLEET_SLOT" >~/"$GTD_FLEET_JOB.slot"
        until [ -e ~/one.slot ] && [ -e ~/two.slot ]; do sleep 0.05; done
        exit 1
    """
    bundled.run("--quick", one="Do it.", two="Do it.")
    assert bundled.turns("one") == bundled.turns("two") == ["quick.building"]
    assert [job["state"] for job in bundled.jobs().values()] == ["quick.await-review"] * 2
    assert sorted(file.read_text() for file in bundled.home.glob("*.slot")) == ["1\n", "2\n"]


def test_a_merge_is_given_the_secrets_and_shows_none(fleet, repo, home):
    fleet.run(job=":")
    repo.write({".git/info/exclude": ".env\n", ".env": "DB_PASS=hunter-file\n"})
    (home / "answers.json").write_text(json.dumps({"secrets": {"GIVEN": "hunter-given"}}))
    suite = 'echo "$GIVEN $API_TOKEN db://me:hunter-url@host"; cat "$GTD_FLEET_CHECKOUT/.env"; exit 3'
    (home / "suite").write_text(suite)
    env = {"GTD_TESTCOMMAND": ". ~/suite", "API_TOKEN": "hunter-ambient"}
    errors = fleet("merge", "job", "--answers", str(home / "answers.json"), status=1, env=env).stderr
    assert "the suite exited 3" in errors
    assert "[secret] *** db://me:***@host" in errors
    assert "hunter" not in errors + (fleet.state_dir / "jobs/job/command.log").read_text()


def test_a_merge_detects_the_command_where_the_job_was_told_to(fleet, repo):
    repo.commit("make", {"Makefile": "test:\n\ttouch ~/made\n"})
    fleet.run("--var", "testCommand=auto:test-command", job=":")
    fleet("merge", "job")
    assert (fleet.home / "made").exists()


@pytest.mark.full
def test_job_and_merge_test_their_own_code_under_an_editable_install(bundled, repo, home):
    repo.commit("package", {"lib/shop/__init__.py": "", ".gitignore": "__pycache__\n"})
    repo.run(sys.executable, "-m", "venv", "--without-pip", str(home / "venv"))
    (next(home.glob("venv/lib/*/site-packages")) / "__editable__.shop-1.pth").write_text(f"{repo.path / 'lib'}\n")
    repo.env |= {
        "PATH": f"{home / 'venv/bin'}:{repo.env['PATH']}",
        "GTD_TESTCOMMAND": "python -c 'import shop; print(shop.__file__)' >>~/tested",
    }
    bundled.run("--quick", job="Do it.")
    bundled("approve", "job")
    bundled("merge", "job")
    tested = (home / "tested").read_text().split()
    assert tested[0].endswith("worktrees/job/lib/shop/__init__.py")
    assert tested[-1].endswith("scratch/job/lib/shop/__init__.py")
