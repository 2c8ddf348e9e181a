import json
import re
import shlex
import shutil
import signal

import pytest

from gtd_drivers.jobs.status import is_alive
from tests.drivers.fleet.harness import ASK, HANG, REVIEW, WORKFLOW, Harness, wait_for
from tests.support.player import AGENT_CMD, MESSAGE, TEST_COMMAND
from tests.support.repo import Repo, require

BOTH_TURNS = ["building", "wording"]


def test_the_bundled_workflow_goes_from_sketches_to_merged_commits(repo, home):
    fleet = Harness(repo, home)
    repo.env |= {"GTD_LOOP_AGENT_CMD": AGENT_CMD, "GTD_TESTCOMMAND": TEST_COMMAND, "AGENT_COST": "0.25"}
    assert "Your turn" in fleet.run("--quick", typo="Fix the typo.").stdout
    repo.commit("meanwhile", {"b.txt": "b\n"})
    fleet("rebase", "typo")
    review = fleet.worktree("typo")
    review.write({".gtd/REVIEW.md": review.read(".gtd/REVIEW.md").replace("[ ]", "[x]")})
    fleet.run()
    assert fleet.recorded("typo")["cost"] == 0.25
    fleet("merge", "typo")
    fleet("remove", "typo")
    assert repo.subjects() == [MESSAGE, "meanwhile", "initial"]
    assert repo.files() == ["a.txt", "b.txt", "built/quick.txt"]
    assert fleet.refs() == ["refs/heads/trunk"]
    assert not review.path.exists()


def test_eight_jobs_that_start_at_once_all_finish_and_the_checkout_is_untouched(fleet, repo):
    names, head = [f"job{number}" for number in range(8)], repo.head
    repo.write({"a.txt": "mine\n"})
    output = fleet.run("-j", "8", "--headless", **dict.fromkeys(names, ":")).stdout
    events = [json.loads(line) for line in output.splitlines()]
    for name in names:
        own = [event for event in events if event["job"] == name]
        assert (own[0]["type"], own[-1]["type"], own[-1]["outcome"]) == ("run_start", "run_end", "complete")
        assert repo.subjects(f"gtd/{name}") == [f"feat: {name}", "configure", "initial"]
        assert fleet.worktree(name).read("a.txt") == "a\n"
    assert (repo.head, repo.git("status", "--porcelain")) == (head, " M a.txt")


@pytest.mark.full
def test_no_more_jobs_run_at_once_than_asked(fleet):
    alone = 'mkdir "$HOME/busy" || exit 1; sleep 0.2; rmdir "$HOME/busy"'
    fleet.run("-j", "1", one=alone, two=alone)


def test_a_job_that_fails_hangs_or_rests_holds_no_other_up(fleet):
    run = fleet.start("run", *fleet.sketches(fails="exit 3", hangs=HANG, asks=ASK, works=":"))
    expected = {"fails": "error", "hangs": "running", "asks": "blocked", "works": "done"}
    wait_for(lambda: {name: fleet.recorded(name).get("status") for name in expected} == expected)
    jobs = fleet.jobs()
    assert {name: job["status"] for name, job in jobs.items()} == expected
    assert (jobs["hangs"]["pid"], jobs["hangs"]["state"], jobs["works"]["turns"]) == (run.pid, "building", 2)
    agent = fleet.hanging("hangs")
    run.send_signal(signal.SIGINT)
    fleet.finish(run, 130)
    assert not is_alive(agent)
    assert fleet.recorded("hangs")["status"] == "stopped"


def test_a_restart_is_no_consent_but_an_edit_or_accept_is(fleet):
    fleet.run(accepted=ASK, edited=ASK, left=ASK)
    fleet.worktree("edited").write({"answer.txt": "Yes.\n"})
    fleet("resume", "--accept", "accepted")
    fleet.run("--headless", status=2)
    assert fleet.statuses() == {"accepted": "done", "edited": "done", "left": "blocked"}
    assert "answer.txt" in fleet.repo.files("gtd/edited")


@pytest.mark.full
def test_consent_lapses_when_the_job_moves(fleet):
    fleet.run("--once", job=ASK)
    assert fleet.turns("job") == []
    fleet("resume", "--accept", "job")
    fleet.worktree("job").land({".gtd/ask": ""})
    fleet.run()
    assert fleet.recorded("job")["state"] == "asking"


def test_no_job_is_made_from_a_branch_in_mid_process(fleet, repo):
    repo.land({".gtd/TODO.md": "Mine.\n"})
    before = fleet.everything()
    assert "middle of a process" in fleet.run(job=":", status=1).stderr
    assert fleet.everything() == before


@pytest.mark.parametrize("briefs_too", [False, True])
def test_jobs_go_on_from_their_branches_when_all_else_is_lost(fleet, repo, briefs_too):
    repo.env["COST"] = "0.5"
    fleet.run(done=":", reviewed=REVIEW)
    tips = fleet.tip("done"), fleet.tip("reviewed")
    shutil.rmtree(fleet.state_dir)
    shutil.rmtree(fleet.worktree("done").path.parent.parent)
    for name in ("done", "reviewed") * briefs_too:
        repo.git("update-ref", "-d", f"refs/gtd/briefs/{name}")
    jobs = fleet.jobs()
    assert [jobs["reviewed"][key] for key in ("status", "state", "turns", "cost")] == ["blocked", "reviewing", 1, 0.5]
    assert jobs["done"]["status"] == "done"
    fleet.run()
    assert (fleet.tip("done"), fleet.tip("reviewed")) == tips
    assert "?? reviewed.txt" in fleet.worktree("reviewed").git("status", "--porcelain")
    assert (fleet.turns("done"), fleet.turns("reviewed")) == (BOTH_TURNS, ["building"])


def test_a_sketch_that_never_landed_outlives_its_file_and_the_worktree(fleet, repo):
    repo.env["GTD_LOOP_SETUP"] = "echo no network; exit 1"
    assert "no network" in fleet.run(job="touch sketched", status=1).stderr
    assert "--force" in fleet("remove", "job", status=1).stderr
    (fleet.home / "job.md").unlink()
    shutil.rmtree(fleet.state_dir)
    shutil.rmtree(fleet.worktree("job").path)
    repo.git("gc", "-q", "--prune=now")
    repo.git("update-ref", "refs/heads/gtd/job", repo.commit("mend the setup"))
    del repo.env["GTD_LOOP_SETUP"]
    fleet.run()
    assert "sketched" in repo.files("gtd/job")


def test_a_finished_or_abandoned_job_never_starts_again(fleet):
    fleet.run(abandoned=ASK, finished=":")
    abandoned = fleet.worktree("abandoned")
    abandoned.apply(abandoned.engine.abandon())
    fleet.worktree("finished").write({"notes.txt": "Not a sketch.\n"})
    # As if the run had been interrupted just as the squash landed.
    (fleet.state_dir / "jobs/finished/status.json").write_text(
        json.dumps(fleet.recorded("finished") | {"status": "stopped"})
    )
    fleet.run(abandoned=ASK, finished=":")
    assert fleet.statuses() == {"abandoned": "stopped", "finished": "done"}
    assert (fleet.turns("abandoned"), fleet.turns("finished")) == (["building"], BOTH_TURNS)


def test_a_folder_that_git_has_forgotten_is_kept_and_never_landed(fleet, repo):
    fleet.run(job=ASK)
    fleet.worktree("job").write({"mine.txt": "Mine.\n", "a.txt": None})
    shutil.rmtree(repo.path / ".git/worktrees/job")
    tip = fleet.tip("job")
    kept = fleet.run().stderr.split()[-1]
    assert (Repo(repo.path / kept, repo.env).read("mine.txt"), fleet.tip("job")) == ("Mine.\n", tip)


@pytest.mark.parametrize("folder", ["moved too", "left behind", "deleted"])
def test_jobs_follow_a_repository_that_is_moved(fleet, repo, home, folder):
    fleet.run(job=ASK)
    fleet.worktree("job").write({"answer.txt": "Yes.\n"})
    old, moved = fleet.worktree("job").path.parents[1], repo.path.rename(home / "moved")
    if folder == "moved too":
        old.rename(home / "moved.gtd-fleet")
    elif folder == "deleted":
        shutil.rmtree(old)
    fleet("run", "--accept", cwd=moved)
    job = fleet.jobs(cwd=moved)["job"]
    assert (job["status"], job["worktree"]) == ("done", str(home / "moved.gtd-fleet/worktrees/job"))
    assert ("answer.txt" in Repo(moved, repo.env).git("ls-tree", "gtd/job")) == (folder != "deleted")
    assert str(old) not in Repo(moved, repo.env).git("worktree", "list")


def test_a_copy_of_the_repository_leaves_the_first_ones_worktrees_alone(fleet, repo, home):
    fleet.run(job=ASK)
    fleet("run", "--accept", cwd=shutil.copytree(repo.path, home / "copy"), status=1)
    fleet.run("--accept")
    assert fleet.statuses() == {"job": "done"}


def test_a_worktree_whose_checkout_was_cut_short_is_made_again(fleet, repo):
    hook = repo.install_hook("post-checkout", "rm a.txt; exit 1")
    fleet.run(job=":", status=1)
    hook.unlink()
    fleet.run()
    assert "a.txt" in repo.files("gtd/job")


@pytest.mark.full
def test_a_worktree_taken_off_its_branch_is_not_driven(fleet):
    fleet.run(job=ASK)
    fleet.worktree("job").git("switch", "-qc", "mine")
    assert "git switch gtd/job" in fleet.run("--accept", status=1).stderr
    assert fleet.turns("job") == ["building"]


def test_after_sigkill_no_turn_is_lost_or_doubled_and_the_old_agent_is_gone_first(fleet):
    require("ps")
    sketch = '[ -e ~/job.pid ] || hang; ! ps -o stat= -p "$(<~/job.pid)" | grep -v Z'
    run = fleet.start("run", *fleet.sketches(job=sketch))
    agent = fleet.hanging("job")
    run.kill()
    wait_for(lambda: not is_alive(run.pid))
    assert is_alive(agent)
    assert fleet.statuses() == {"job": "stopped"}
    fleet.run()
    assert not is_alive(agent)
    turns = [logged.turn.source for logged in fleet.worktree("job").engine.log().turns]
    assert turns == ["idle", "building"]


@pytest.mark.full
def test_a_second_run_adds_its_jobs_and_leaves_the_first_one_its_own(fleet):
    first = fleet.start("run", *fleet.sketches(slow=HANG))
    fleet.hanging("slow")
    assert "Another gtd-fleet" in fleet.run(quick=":").stderr
    fleet.release("slow")
    fleet.finish(first)
    assert fleet.turns("slow") == fleet.turns("quick") == BOTH_TURNS


def test_setup_runs_once_for_a_worktree_and_may_leave_nothing_to_land(fleet, repo):
    repo.commit("ignore", {".gitignore": "deps\n"})
    repo.env["GTD_LOOP_SETUP"] = 'echo "$GTD_FLEET_CHECKOUT" >>deps; [ "$GTD_FLEET_JOB" = tidy ] || touch junk'
    assert "?? junk" in fleet.run(tidy=ASK, messy=":", status=1).stderr
    fleet.run(status=1)
    assert fleet.worktree("tidy").read("deps") == f"{repo.path}\n"
    assert fleet.turns("messy") == []


@pytest.mark.parametrize("where", ["edited", "untracked", "above"])
def test_config_that_is_not_committed_holds_and_stays_out_of_the_commit(fleet, repo, where):
    if where != "edited":
        repo.commit("unconfigure", {".gtdrc": None})
    folder = "../" if where == "above" else ""
    config = WORKFLOW.replace("word: feat", "word: mine").replace("Build.", "./prompts/build.md")
    repo.write({f"{folder}.gtdrc": config, f"{folder}prompts/build.md": "Build it my way.\n"})
    fleet.run(job=f'grep -q "my way" "$GTD_LOOP_PROMPT_FILE" && {REVIEW}')
    repo.git("commit", "-q", "--allow-empty", "-m", "meanwhile")
    fleet("rebase", "job")
    fleet.worktree("job").write({"job.txt": "Better.\n"})
    fleet("run", cwd=fleet.worktree("job").path)
    assert repo.subjects("gtd/job")[0] == "mine: job"
    assert repo.git("diff", "--name-only", "trunk", "gtd/job") == "job.txt"


@pytest.mark.full
def test_the_committed_config_is_back_once_the_edit_is_undone(fleet, repo):
    repo.write({".gtdrc": WORKFLOW.replace("word: feat", "word: mine")})
    fleet.run(job=ASK)
    repo.write({".gtdrc": WORKFLOW})
    fleet.run("--accept")
    assert repo.subjects("gtd/job")[0] == "feat: job"
    assert repo.git("diff", "--name-only", "trunk", "gtd/job") == "job.txt"


def test_the_total_limit_holds_across_jobs_and_restarts(fleet, repo):
    repo.env["COST"] = "1"
    result = fleet.run("-j", "1", "--max-total-cost", "3", one=":", two=":", three=":", status=1)
    assert "--max-total-cost" in result.stderr
    fleet.run("--max-total-cost", "3", "--headless", status=2)
    assert json.loads(fleet("status", "--json").stdout)["cost"] == 3
    assert len((fleet.home / "turns").read_text().splitlines()) == 3
    fleet.run("--max-total-cost", "6")


@pytest.mark.full
@pytest.mark.parametrize("option", ["--object-format=sha256", "--separate-git-dir=../elsewhere"])
def test_other_kinds_of_repository_work_from_a_subfolder(home, env, option):
    repo = Repo.create(home / "my project", env, option)
    repo.commit("configure", {".gtdrc": WORKFLOW, "sub/file": ""})
    fleet = Harness(repo, home)
    fleet("run", *fleet.sketches(job=":"), cwd=repo.path / "sub")
    fleet("merge", "job", cwd=fleet.worktree("job").path)
    assert (repo.subjects()[0], repo.git("status", "--porcelain")) == ("feat: job", "")


@pytest.mark.full
def test_a_submodule_has_a_fleet_that_its_superproject_does_not_see(fleet, repo, home):
    outer = Repo.create(home / "outer", repo.env)
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(repo.path), "inner")
    outer.commit("add it")
    inner = Harness(Repo(outer.path / "inner", repo.env), home)
    inner.run(job=":")
    inner("merge", "job")
    assert (inner.repo.read("job.txt"), outer.git("status", "--porcelain")) == ("job\n", " M inner")


@pytest.mark.full
def test_a_reader_that_goes_away_causes_no_traceback(fleet, repo):
    result = repo.bash(f"gtd-fleet run --headless {shlex.join(fleet.sketches(one=':', two=':'))} | true")
    assert "Traceback" not in result.stderr
    fleet.run()
    assert fleet.statuses() == {"one": "done", "two": "done"}


@pytest.mark.full
def test_the_live_table_shows_who_runs_and_who_waits(fleet, home):
    tmux = "tmux", "-u", "-S", str(home / "s")
    command = shlex.join(["gtd-fleet", "run", "-j1", *fleet.sketches(first=HANG, second=":")])
    fleet.repo.run(*tmux, "new", "-d", "-x100", "-y20", f"{command}; read", env={"SHELL": shutil.which("bash")})

    def shows(pattern):
        return wait_for(lambda: re.search(pattern, fleet.repo.run(*tmux, "capture-pane", "-p").stdout))

    try:
        shows(r"first +running +building.*\nsecond +queued")
        fleet.release("first")
        shows("2 done; cost not reported.\nWorktrees")
    finally:
        fleet.repo.run(*tmux, "kill-session")
