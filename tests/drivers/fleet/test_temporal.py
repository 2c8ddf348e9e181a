import base64
import json
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from gtd_drivers.jobs.status import is_alive
from tests.drivers.fleet.harness import ASK, HANG, REVIEW, wait_for
from tests.support.repo import Repo, lacking

pytestmark = pytest.mark.full

BUNDLED = Path(__file__).parents[3] / ".tools/conda/bin/temporal"
VERBS = ("show", "describe")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


class Temporal:
    def __init__(self, program, home):
        self.program = program
        self.env = {"HOME": str(home)}
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"

    def __call__(self, *args):
        argv = [self.program, *args, "--address", self.address]
        return subprocess.run(argv, env=self.env, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def temporal(tmp_path_factory):
    if not (program := shutil.which(BUNDLED) or shutil.which("temporal")):
        lacking("the temporal command is not installed")
    home = tmp_path_factory.mktemp("temporal")
    temporal = Temporal(program, home)
    ports = "--port", temporal.port, "--http-port", free_port(), "--metrics-port", free_port()
    argv = [program, "server", "start-dev", "--headless", "--ip", "127.0.0.1", *ports]
    with (home / "log").open("w") as log, subprocess.Popen(argv, env=temporal.env, stdout=log, stderr=log) as server:
        try:
            wait_for(lambda: temporal("workflow", "list").returncode == 0)
            yield temporal
        finally:
            server.kill()


class Team:
    """The person's clone, a bare remote, and workers in clones of their own."""

    def __init__(self, fleet, temporal):
        self.fleet = fleet
        self.address = temporal.address
        self.remote = Repo(fleet.home / "remote.git", fleet.repo.env)
        fleet.repo.git("clone", "-q", "--bare", ".", str(self.remote.path))
        fleet.repo.git("remote", "add", "origin", str(self.remote.path))

    def worker(self, name, *options, env=None):
        clone = self.fleet.home / name
        self.fleet.repo.git("clone", "-q", str(self.remote.path), str(clone))
        worker = self.fleet.start("worker", "--temporal", self.address, *options, cwd=clone, env=env)
        wait_for(lambda: "Ready" in worker.output.read_text() or worker.poll() is not None)
        assert worker.poll() is None, worker.output.read_text()
        return worker

    def command(self, *options, **sketches):
        return "run", "--temporal", self.address, "--remote", "origin", *options, *self.fleet.sketches(**sketches)

    def until(self, name, **fields):
        wait_for(lambda: self.fleet.jobs().get(name, {}).items() >= fields.items())


@pytest.fixture
def team(fleet, temporal):
    return Team(fleet, temporal)


def test_a_second_worker_takes_over_from_one_killed_in_mid_turn(fleet, repo, team):
    first = team.worker("first", env={"GTD_LOOP_AGENT_CMD": f"{repo.env['GTD_LOOP_AGENT_CMD']}; hang"})
    run = fleet.start(*team.command("--takeover-after=3", job=":"))
    fleet.hanging("job")
    team.until("job", status="running", state="building", pid=first.pid)
    team.worker("second")
    first.kill()
    fleet.finish(run)
    assert team.remote.subjects("gtd/job") == ["feat: job", "configure", "initial"]
    assert fleet.turns("job") == ["building", "building", "wording"]
    assert [fleet.jobs()["job"][key] for key in ("status", "turns")] == ["done", 2]

    assert "not merged" in fleet("remove", "job", status=1).stderr
    repo.commit("meanwhile", {"b.txt": "b\n"})
    fleet("merge", "job")
    fleet("remove", "job")
    assert repo.subjects()[:2] == ["feat: job", "meanwhile"]
    assert team.remote.git("for-each-ref", "--format=%(refname)").split() == ["refs/gtd/fleet", "refs/heads/trunk"]
    assert fleet.jobs() == {}


def test_a_lost_worker_cannot_push_even_before_its_successor_has(fleet, team):
    sketch = '[ -z "${SECOND-}" ] || job=second; hang'
    lost = team.worker("lost", "-j1")
    run = fleet.start(*team.command("--takeover-after=3", job=sketch))
    agent = fleet.hanging("job")
    lost.send_signal(signal.SIGSTOP)
    try:
        team.worker("second", env={"SECOND": "1"})
        fleet.hanging("second")
        tip = team.remote.git("rev-parse", "gtd/job")
        fleet.release("job")
        wait_for(lambda: not is_alive(agent))
    finally:
        lost.send_signal(signal.SIGCONT)
    wait_for(lambda: re.search("git push failed|Interrupted", lost.output.read_text()))
    lost.terminate()
    fleet.finish(lost, 143)
    assert team.remote.git("rev-parse", "gtd/job") == tip
    fleet.release("second")
    fleet.finish(run)
    assert team.remote.subjects("gtd/job")[0] == "feat: job"


def test_gates_wait_for_a_person_who_lands_in_their_own_clone_or_accepts(fleet, repo, team):
    team.worker("worker")
    fleet(*team.command("--headless", asks=ASK, reviewed=REVIEW), status=2)
    fleet(*team.command())
    assert fleet.statuses() == {"asks": "blocked", "reviewed": "blocked"}

    repo.git("switch", "-q", "gtd/reviewed")
    repo.land({"reviewed.txt": "Better.\n"})
    repo.git("push", "-q")
    repo.git("switch", "-q", "trunk")
    fleet("resume", "reviewed")
    fleet("resume", "--accept", "asks")
    team.until("reviewed", status="done")
    team.until("asks", status="done")
    fleet("merge", "reviewed", "asks")
    assert repo.read("reviewed.txt") == "Better.\n"


def test_pause_stop_and_resume_act_between_beats(fleet, team):
    team.worker("worker")
    run = fleet.start(*team.command(paused=HANG, stopped=HANG))
    for name, command in (("paused", "pause"), ("stopped", "stop")):
        fleet.hanging(name)
        team.until(name, status="running")
        fleet(command, name)
        fleet.release(name)
        team.until(name, status=name, state="wording")
    fleet("resume", "paused")
    fleet.finish(run)
    fleet(*team.command())
    assert fleet.statuses() == {"paused": "done", "stopped": "stopped"}
    assert fleet.turns("stopped") == ["building"]
    fleet("remove", "--force", "stopped")
    assert list(fleet.jobs()) == ["paused"]


def test_a_worker_leaves_a_branch_of_its_clones_own_alone(fleet, team):
    worker = team.worker("worker")
    clone = Repo(fleet.home / "worker", fleet.repo.env)
    clone.git("branch", "gtd/job", mine := clone.commit("mine"))
    fleet.start(*team.command(job=":"))
    wait_for(lambda: "of its own" in worker.output.read_text())
    assert clone.git("rev-parse", "gtd/job") == mine


def test_the_total_limit_counts_what_every_job_has_spent(fleet, team):
    team.worker("worker", "-j1", env={"COST": "1"})
    fleet(*team.command("--max-total-cost=3", one=":", two=":"), status=1)
    assert sum(job["cost"] or 0 for job in fleet.jobs().values()) == 3


def test_no_secret_or_sketch_is_in_a_workflows_history(fleet, team, temporal):
    answers = fleet.home / "answers.json"
    answers.write_text(json.dumps({"secrets": {"GIVEN": "hunter-given"}}))
    worker = team.worker("worker", "--answers", str(answers), env={"AMBIENT": "hunter-ambient"})
    fleet.repo.env["MINE"] = "hunter-mine"
    team.remote.install_hook("update", 'case $1:$2 in */rejected:*[1-9]*) echo "$AMBIENT"; exit 1;; esac')
    run = fleet.start(*team.command(leaks='echo "$GIVEN $AMBIENT hunter-sketch"; exit 1', rejected=":"))
    wait_for(lambda: re.search(r"\[rejected\].*hunter-ambient", worker.output.read_text()))
    team.until("leaks", status="error")
    assert re.search(r"\[leaks\].*\[secret\] hunter-ambient", worker.output.read_text())
    run.terminate()

    queue = "gtd-" + team.remote.git("rev-parse", "refs/gtd/fleet")[:12]
    for name in ("leaks", "rejected"):
        told = "".join(temporal("workflow", verb, "-w", f"{queue}/{name}", "-o", "json").stdout for verb in VERBS)
        payloads = b"".join(map(base64.b64decode, re.findall(r'"data": "([^"]*)"', told))).decode()
        assert name in payloads
        assert "hunter" not in told + payloads


def test_a_server_that_is_not_there_is_a_message(fleet, team):
    assert "cannot reach Temporal" in fleet("status", "--temporal", f"127.0.0.1:{free_port()}", status=1).stderr


def test_a_red_baseline_gets_the_advice_about_setup_and_none_of_the_output(fleet, repo, team):
    repo.commit("use the bundled workflow", {".gtdrc": "vars: {testCommand: 'echo private; false'}\n"})
    team.worker("worker")
    assert "loop.setup" in fleet(*team.command(job="Do it.")).stdout
    assert "loop.setup" in fleet("status").stdout
    assert "private" not in fleet("status", "--json").stdout
