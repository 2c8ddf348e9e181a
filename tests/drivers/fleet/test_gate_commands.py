"""Adding a job, and answering, reading and steering it without going to its worktree."""

import json

import pytest

from tests.drivers.fleet.harness import ASK, HANG, Harness, wait_for
from tests.support.player import AGENT_CMD, MESSAGE, TEST_COMMAND

QUESTION = """
if [ "$GTD_LOOP_STATE" = design.triage ] && [ ! -e .gtd/REQUIREMENTS.md ]; then
  printf '%s\\n\\n' '# Needs' '## Open Questions' '### Which format?' '- [ ] CSV' '- [ ] JSON' >.gtd/REQUIREMENTS.md
  exit
fi
"""


@pytest.fixture
def bundled(repo, home):
    repo.env |= {"GTD_LOOP_AGENT_CMD": AGENT_CMD, "GTD_TESTCOMMAND": TEST_COMMAND, "AGENT_SHORT": "1"}
    harness = Harness(repo, home)
    repo.env["GTD_LOOP_AGENT_CMD"] = f"mkdir -p .gtd; {QUESTION}{AGENT_CMD}"
    return harness


def test_a_job_goes_from_words_through_a_question_and_a_remark_to_its_commit(bundled, repo):
    fleet = bundled

    def gate():
        return json.loads(fleet("gate", "export", "--json").stdout)

    fleet("add", "export", "Add an export.")
    assert "no worktree yet" in fleet("gate", "export", status=1).stderr
    assert "gtd-fleet gate export" in fleet.run().stdout
    assert "gtd-fleet answer export 'Which format?=TEXT'" in fleet("gate", "export").stdout
    assert "gtd-fleet answer export" in fleet("approve", "export", status=1).stderr
    assert "does not answer" in fleet("note", "export", "Keep it small.").stdout
    fleet("answer", "export", "Which format?=Parquet")
    first = gate()
    assert (first["job"], first["kind"]) == ("export", "review")
    fleet("note", "export", "Rename it.")
    assert "Rename it." in gate()["review"]["guide"]
    assert "does not rest at" in fleet("approve", "export", first["tip"], status=1).stderr
    assert "done (unmerged)" in fleet("approve", "export", gate()["tip"]).stdout
    assert repo.subjects("gtd/export")[0] == MESSAGE


@pytest.mark.full
def test_plan_var_and_model_reach_a_job_that_starts_from_its_sketch(bundled, repo):
    repo.env["GTD_LOOP_AGENT_CMD"] = f'echo "$GTD_LOOP_MODEL" >~/model; {AGENT_CMD}'
    assert "nonsense" in bundled.run("--var", "nonsense=1", job="Do it.", status=1).stderr
    assert bundled.jobs() == {}
    bundled.run("--plan", "--var", "evidenceSeconds=7", "--model", "mine", job="Do it.")
    position = bundled.worktree("job").engine.status().position
    assert (position.state, position.vars["evidenceSeconds"]) == ("architecture.await-approval", "7")
    assert (bundled.home / "model").read_text() == "mine\n"


@pytest.mark.full
def test_a_run_under_way_takes_up_an_added_job_and_a_note_reaches_the_next_turn(fleet, repo):
    repo.env["GTD_LOOP_AGENT_CMD"] = (
        'cp "$GTD_LOOP_PROMPT_FILE" ~/"$GTD_FLEET_JOB.prompt"; ' + repo.env["GTD_LOOP_AGENT_CMD"]
    )
    run = fleet.start("run", *fleet.sketches(slow=HANG))
    fleet.hanging("slow")
    assert "under way" in fleet("add", "late", ":").stdout
    wait_for(lambda: fleet.recorded("late").get("status") == "done")
    assert "under way" in fleet("note", "slow", "Mind the gap.").stdout
    fleet.release("slow")
    fleet.finish(run)
    assert "Mind the gap." in (fleet.home / "slow.prompt").read_text()


def test_a_note_lifts_no_hold(fleet):
    fleet.run("--once", job=":")
    fleet("stop", "job")
    assert "gtd-fleet resume job" in fleet("note", "job", "Later.").stdout
    assert (fleet.turns("job"), fleet.statuses()) == ([], {"job": "stopped"})


def test_an_agent_cannot_accept_for_another_job(fleet):
    fleet.run(asks=ASK)
    fleet.run(meddles="gtd-fleet resume --accept asks 2>~/refused || true")
    assert "person" in (fleet.home / "refused").read_text()
    assert fleet.statuses() == {"asks": "blocked", "meddles": "done"}


def test_log_shows_a_turn_and_undo_takes_it_back(fleet):
    fleet.run(job=ASK)
    built = fleet.tip("job")
    assert built[:7] in fleet("log", "job").stdout
    assert "Build." in fleet("log", "job", built).stdout
    assert "no commit" in fleet("log", "job", "nonsense", status=1).stderr
    fleet("undo", "job", built)
    fleet.run()
    assert (fleet.turns("job"), fleet.jobs()["job"]["turns"]) == (["building", "building"], 2)


def test_notify_hears_of_every_job_that_stops_even_before_its_loop(fleet, repo):
    repo.env |= {"GTD_LOOP_NOTIFY": "cat >>~/told", "GTD_LOOP_SETUP": '[ "$GTD_FLEET_JOB" = asks ]'}
    fleet.run("-j1", asks=ASK, fails=":", status=1)
    told = map(json.loads, (fleet.home / "told").read_text().splitlines())
    assert sorted((end["job"], end["outcome"], end["branch"]) for end in told) == [
        ("asks", "gate", "gtd/asks"),
        ("fails", "error", "gtd/fails"),
    ]
