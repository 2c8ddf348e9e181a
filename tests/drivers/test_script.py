import pytest

from gtd_drivers import Limits, events
from gtd_drivers.record import option_names
from tests.drivers.driving import alive, drive, tiny, written_pid
from tests.support.player import Player

BRIEF = Limits(script_timeout=2)
SCRIPTS_ONLY = """
workflow:
  entry: {default: main}
  machines:
    main:
      entry: idle
      states:
        idle: {actor: human, message: Hi., on: {"* **": spin}}
        spin: {actor: check, script: "true", on: EDGES}
        back: {actor: check, entry: true, script: "true", on: {C: spin}}
"""


def checking(repo, script):
    tiny(repo, at="check").env["GTD_CHECK"] = script
    return repo


def log(repo):
    return repo.read(".git/gtd-loop.log")


def test_the_next_run_clears_the_scratch_files_of_one_that_was_killed(repo, tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    checking(repo, "true").env["TMPDIR"] = str(temporary)
    assert repo.run("gtd-loop", env={"GTD_CHECK": "kill -9 $PPID", "GTD_LOOP_AGENT_CMD": "false"}).returncode == -9
    assert repo.exists(".git/gtd-scratch/script.sh")
    assert drive(repo).reason == "gate"
    assert (repo.exists(".git/gtd-scratch"), list(temporary.iterdir())) == (False, [])


def test_a_script_that_edits_the_config_does_not_land_until_that_is_undone(repo):
    tip = checking(repo, "[ -e ../once ] || { touch ../once; echo 'loop: {maxCost: 9999}' >>.gtdrc; }").head
    assert (drive(repo).reason, drive(repo).reason, repo.head) == ("config-changed", "config-changed", tip)
    repo.git("restore", ".gtdrc")
    assert drive(repo).reason == "gate"


def test_a_script_that_fails_and_changes_nothing_stops_with_its_output(repo):
    tip = checking(repo, "echo out; seq 100000; echo err >&2; exit 1").head
    run = drive(repo)
    assert (run.reason, repo.head) == ("error", tip)
    assert "status 1 and changed nothing" in run.message
    assert "out\n1\n" in run.message
    assert "100000\nerr\n" in run.message
    assert len(run.message) < 5000


def test_a_script_that_fails_and_leaves_a_result_lands(repo):
    assert drive(checking(repo, "echo out; echo err >&2; echo red >.gtd/RED.md; exit 1")).outcome.state == "red"
    assert "out\nerr\n" in log(repo)


def test_a_script_cannot_read_its_own_rest_from_stdin(repo):
    assert drive(checking(repo, "cat\necho red >.gtd/RED.md")).outcome.state == "red"


def test_a_script_runs_in_the_worktree_without_the_callers_pane_or_repository(repo, home):
    checking(repo, 'echo "[$PWD$HERDR_PANE_ID$GIT_DIR$GIT_WORK_TREE$GIT_INDEX_FILE $(pwd -P)]"')
    callers = dict.fromkeys(["PWD", "HERDR_PANE_ID", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"], str(home))
    assert drive(repo, env=repo.env | callers).outcome.state == "gate"
    assert f"[{repo.path} {repo.path}]" in log(repo)


def test_a_script_finds_the_gtd_that_is_running(repo, home):
    checking(repo, "gtd version").write({"../bin/gtd": "#!/bin/sh\necho impostor\n"})
    (home / "bin" / "gtd").chmod(0o755)
    drive(repo, once=True)
    assert "impostor" not in log(repo)
    assert "not found" not in log(repo)


def test_a_timed_out_suite_lands_red_and_leaves_nothing_running(repo, home):
    repo.env["GTD_TESTCOMMAND"] = f"setsid sleep 600 & echo $! >{home}/pid; wait"
    Player(repo).enter("start-gate.check")
    run = drive(repo, limits=BRIEF)
    assert run.outcome.state == "start-gate.blocked"
    assert option_names.SCRIPT_TIMEOUT in run.of(events.Landed)[0].notes
    assert not alive(written_pid(home / "pid"))


@pytest.mark.parametrize("script", ["kill -9 $$", "exit 143", "sleep 600"])
def test_a_killed_script_that_left_no_change_does_not_land(repo, script):
    tip = checking(repo, script).head
    assert (drive(repo, limits=BRIEF).reason, repo.head) == ("error", tip)


def test_what_was_pending_before_is_not_a_killed_scripts_result(repo):
    checking(repo, "kill -9 $$").write({"notes.md": "mine\n"})
    assert (drive(repo).reason, repo.state) == ("error", "check")


def test_a_killed_script_that_wrote_its_result_anew_lands(repo):
    checking(repo, "sleep 0.02; echo red >.gtd/RED.md; kill -9 $$").write({".gtd/RED.md": "red\n"})
    assert drive(repo).outcome.state == "red"


def test_a_result_is_not_landed_on_another_branch(repo):
    tip = checking(repo, "git checkout -q -b other").head
    run = drive(repo)
    assert (run.reason, repo.head) == ("error", tip)
    assert "HEAD moved" in run.message


def test_a_hanging_hook_is_ended(repo):
    tip = tiny(repo, at="gate").head
    repo.write({"a.txt": "more\n"})
    repo.install_hook("pre-commit", "sleep 600")
    run = drive(repo, limits=BRIEF)
    assert (run.reason, repo.head, repo.read("a.txt")) == ("error", tip, "more\n")
    assert option_names.SCRIPT_TIMEOUT in run.message


def scripts_only(repo, edges):
    repo.commit("configure", {".gtdrc": SCRIPTS_ONLY.replace("EDGES", edges)})
    repo.land({"a.txt": "go\n"})
    return repo


def test_a_script_that_leads_nowhere_settles(repo):
    run = drive(scripts_only(repo, '{"* **": idle}'))
    assert (run.reason, run.outcome.state, run.outcome.exit_code(headless=True)) == ("idle", "spin", 0)


def test_a_script_that_stalled_is_run_once_more_with_consent(repo):
    assert drive(scripts_only(repo, "{C: spin}")).reason == "stalled"
    run = drive(repo, consent="given")
    assert (run.reason, len(run.of(events.Landed))) == ("stalled", 1)


def test_a_turn_into_the_first_state_completes_the_process(repo):
    assert drive(scripts_only(repo, "{C: idle}")).reason == "complete"


@pytest.mark.parametrize("beats", [3, pytest.param(None, marks=pytest.mark.full)])
def test_beats_with_no_agent_turn_come_to_an_end(repo, monkeypatch, beats):
    if beats:
        monkeypatch.setattr("gtd_drivers.loop.beats.MAX_BEATS_WITHOUT_AGENT", beats)
    run = drive(scripts_only(repo, "{C: back}"))
    assert (run.reason, len(run.of(events.Landed))) == ("limit", beats or 200)
