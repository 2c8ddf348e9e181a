import json
import re
import subprocess
import sys

import anyio
import anyio.lowlevel
import pytest

import gtd
from gtd_drivers import Fleet, events
from gtd_drivers.jobs.status import is_alive
from tests.drivers.fleet.harness import ASK, HANG, Harness, wait_for
from tests.support.player import AGENT_CMD, MESSAGE, TEST_COMMAND


def play(repo, script, **options):
    """Return what `script` makes of an open fleet."""

    async def main():
        with anyio.fail_after(120):
            async with Fleet(repo.path, env=repo.env, **options) as fleet:
                return await script(fleet)

    return anyio.run(main)


def test_jobs_are_submitted_awaited_and_merged_side_by_side(fleet, repo):
    heard = []

    async def listen(event):
        await anyio.lowlevel.checkpoint()
        heard.append(event)

    async def script(opened):
        async def deliver(name):
            job = await opened.submit(name, ":")
            outcome = await job.wait()
            assert (outcome.reason, outcome.job, outcome.branch) == ("complete", name, f"gtd/{name}")
            await job.merge()

        async with anyio.create_task_group() as tasks:
            for name in ("one", "two"):
                tasks.start_soon(deliver, name)
        again = await (await opened.submit("one", ":")).wait()
        return again.reason, [(record.name, record.merge) for record in await opened.status()]

    assert play(repo, script, on_event=listen) == ("complete", [("one", "merged"), ("two", "merged")])
    assert sorted(repo.subjects()[:2]) == ["feat: one", "feat: two"]
    assert {event.job for event in heard} == {"one", "two"}
    assert sorted(event.job for event in heard if isinstance(event, events.Outcome)) == ["one", "two"]


def test_a_job_that_waits_for_a_person_holds_no_slot(fleet, repo):
    async def script(opened):
        asks = await opened.submit("asks", ASK)
        await asked.wait()
        assert (await (await opened.submit("works", ":")).wait()).reason == "complete"
        answer.set()
        return await asks.wait()

    async def on_gate(gate):
        assert (gate.job, gate.state) == ("asks", "asking")
        asked.set()
        await answer.wait()
        await gate.accept()

    asked, answer = anyio.Event(), anyio.Event()
    assert play(repo, script, jobs=1, on_gate=on_gate).reason == "complete"


def test_a_gate_is_asked_again_once_a_rebase_has_moved_its_job(fleet, repo):
    async def on_gate(gate):
        tips.append(gate.tip)
        if len(tips) == 1:
            asked.set()
            await anyio.sleep_forever()
        await gate.accept()

    async def script(opened):
        job = await opened.submit("job", ASK)
        await asked.wait()
        repo.commit("meanwhile", {"b.txt": "b\n"})
        await job.rebase()
        return await job.wait()

    tips, asked = [], anyio.Event()
    assert (play(repo, script, on_gate=on_gate).reason, len(set(tips))) == ("complete", 2)


def test_a_gate_that_is_left_alone_ends_the_job_and_a_failure_there_ends_no_other(fleet, repo):
    async def on_gate(gate):
        if gate.job == "fails":
            raise KeyError("mine")

    outcomes = play(repo, lambda opened: opened.run({"left": ASK, "fails": ASK}), on_gate=on_gate)
    assert (outcomes["left"].reason, outcomes["left"].gate.job) == ("gate", "left")
    assert (outcomes["fails"].reason, outcomes["fails"].message) == ("error", "KeyError('mine')")


def test_cancel_ends_a_job_that_runs_or_is_queued_and_submit_goes_on_with_it(fleet, repo):
    async def script(opened):
        runs = await opened.submit("runs", HANG)
        agent = await anyio.to_thread.run_sync(fleet.hanging, "runs")
        queued = await opened.submit("queued", ":")
        await queued.cancel()
        await runs.cancel()
        assert not is_alive(agent)
        assert [(await job.wait()).reason for job in (runs, queued)] == ["interrupted", "paused"]
        assert (fleet.worktree("runs").exists("runs.txt"), fleet.turns("queued")) == (True, [])
        await opened.submit("queued", ":")

    play(repo, script, jobs=1)
    assert fleet.statuses() == {"queued": "done", "runs": "stopped"}


def test_a_failure_in_the_block_comes_out_as_it_is_and_ends_the_agents(fleet, repo):
    async def script(opened):
        await opened.submit("job", HANG)
        await anyio.to_thread.run_sync(fleet.hanging, "job")
        await opened.submit("a/b", ":")

    with pytest.raises(gtd.UsageError, match="cannot name a job"):
        play(repo, script)
    assert not is_alive(fleet.hanging("job"))


def test_the_total_limit_is_named_as_the_library_has_it(fleet, repo):
    (outcome,) = play(repo, lambda opened: opened.run({"job": ":"}), max_total_cost=0).values()
    assert (outcome.reason, "max_total_cost" in outcome.message, "--" in outcome.message) == ("limit", True, False)


def test_a_turn_can_be_read_and_taken_back_and_what_it_cost_stays_spent(fleet, repo):
    repo.env["COST"] = "2"

    async def script(opened):
        job = await opened.submit("job", ASK)
        await job.wait()
        built = (await job.log()).turns[-1].turn.commit.id
        assert "Build." in json.dumps((await job.turn(built)).transcript)
        await job.undo()
        return await job.status()

    record = play(repo, script)
    assert (record.status, record.state, record.cost) == ("stopped", "building", 2)
    assert not fleet.worktree("job").exists("job.txt")


def test_the_queue_service_merges_what_a_person_approves(repo, home, pytestconfig):
    example, fleet, output = pytestconfig.rootpath / "examples/queue_service.py", Harness(repo, home), home / "output"
    assert len(example.read_text().splitlines()) < 50
    repo.env |= {"GTD_LOOP_AGENT_CMD": AGENT_CMD, "AGENT_SHORT": "1", "GTD_TESTCOMMAND": TEST_COMMAND}
    requests = [{"name": "export", "sketch": "Add an export."}, {"name": "blank", "sketch": " "}]
    (home / "queue").write_text("".join(f"{json.dumps(request)}\n" for request in requests))
    with (home / "queue").open() as queue, output.open("w") as file:
        service = subprocess.Popen([sys.executable, example], cwd=repo.path, env=repo.env, stdin=queue, stdout=file)
    try:
        wait_for(lambda: "export waits for you" in output.read_text() or service.poll() is not None)
        assert "under way" in fleet("approve", "export").stdout
        assert service.wait(120) == 0
    finally:
        service.terminate()
    assert "blank failed: the sketch of blank is empty" in output.read_text()
    assert (repo.subjects()[0], fleet.jobs()) == (MESSAGE, {})


@pytest.mark.full
def test_the_manuals_program_merges_a_job_that_is_signed_off(repo, pytestconfig):
    (program,) = re.findall(r"```python\n(.*?)```", (pytestconfig.rootpath / "docs/fleet.md").read_text(), re.DOTALL)
    repo.env |= {"GTD_LOOP_AGENT_CMD": AGENT_CMD, "AGENT_SHORT": "1", "GTD_TESTCOMMAND": TEST_COMMAND}
    result = repo.run(sys.executable, "-c", program, stdin="yes\n")
    assert (result.stderr, "+built" in result.stdout, repo.subjects()[0]) == ("", True, MESSAGE)


@pytest.mark.parametrize("action", ["merge", "rebase", "remove"])
def test_git_holds_up_no_other_task_while_a_job_is_moved(fleet, repo, home, action):
    async def script(opened):
        job = await opened.submit("job", ":")
        await job.wait()
        repo.commit("meanwhile", {"b.txt": "b\n"})
        # It waits, at each move of a branch, until a task on the event loop has taken the file away.
        wait = f"for _ in $(seq 200); do [ -e {asked} ] || exit 0; sleep 0.05; done; touch {home}/starved"
        repo.install_hook("reference-transaction", f"grep -q refs/heads/ || exit 0; touch {asked}; {wait}")
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(answer_hook)
            await (job.remove(force=True) if action == "remove" else getattr(job, action)())
            tasks.cancel_scope.cancel()

    async def answer_hook():
        while True:
            if asked.exists():
                asked.rename(home / "answered")
            await anyio.sleep(0.01)

    asked = home / "asked"
    play(repo, script)
    assert ((home / "answered").exists(), (home / "starved").exists()) == (True, False)


def test_a_local_job_that_is_named_by_its_branch_needs_no_server(fleet, repo):
    fleet.run(job=":")
    repo.git("config", "gtd.fleet.temporal", "127.0.0.1:not-a-port")
    assert [job.name for job in play(repo, lambda opened: opened.jobs(["gtd/job", "job"]))] == ["job"]


def test_an_undo_that_has_begun_is_finished_and_reported_when_it_is_cancelled(fleet, repo, home):
    async def script(opened):
        job = await opened.submit("job", ASK)
        await job.wait()
        repo.install_hook("reference-transaction", f"touch {begun}; until [ -e {home}/cancelled ]; do sleep 0.02; done")
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(cancel, tasks.cancel_scope)
            said.append(await job.undo())

    async def cancel(scope):
        await anyio.to_thread.run_sync(wait_for, begun.exists)
        scope.cancel()
        (home / "cancelled").touch()

    begun, said = home / "begun", []
    play(repo, script)
    assert [text.startswith("took back") for text in said] == [True]
    assert fleet.recorded("job")["tip"] == repo.git("rev-parse", "gtd/job")
