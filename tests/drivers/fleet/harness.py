"""Runs `gtd-fleet` on a real repository, with an agent whose every job can be told what to do."""

import io
import json
import os
import subprocess
import sys
import time
from contextlib import chdir, redirect_stderr, redirect_stdout
from unittest.mock import patch

from gtd_drivers.cli.fleet import main
from tests.support.player import TEST_COMMAND
from tests.support.repo import Repo, write_executable

# Just enough for a fleet: two agent turns and a squash. A job that holds a file `ask` or `review` stops at that gate.
WORKFLOW = f"""
workflow:
  vars: {{testCommand: {TEST_COMMAND}, word: feat}}
  entry: {{default: main}}
  machines:
    main:
      entry: idle
      states:
        idle: {{actor: human, message: Begin., file: .gtd/TODO.md, on: {{"* **": building}}}}
        building:
          actor: agent
          prompt: Build.
          entry: true
          on: {{"A .gtd/ask": asking, "A .gtd/review": reviewing, "* **": wording}}
        asking: {{actor: human, message: May I?, on: {{"* **": wording, C: wording}}}}
        reviewing: {{actor: human, message: Look., reviewWindow: true, on: {{"* **": wording}}}}
        wording: {{actor: agent, prompt: Word it., file: .gtd/MESSAGE, on: {{"* .gtd/MESSAGE": done}}}}
        done: {{commit: '<%= it.vars.word %>: <%= it.read(".gtd/MESSAGE") %>'}}
"""

# A sketch is bash, which the agent runs as its first turn.
AGENT = """
job=${PWD##*/}
echo "$job $GTD_LOOP_STATE" >>"$HOME/turns"
hang() { echo $$ >"$HOME/$job.pid"; until [ -e "$HOME/$job.go" ]; do sleep 0.05; done; }
[ -z "${COST-}" ] || echo "$COST" >"$GTD_LOOP_COST_FILE"
if [ "$GTD_LOOP_STATE" = wording ]; then echo "$job" >.gtd/MESSAGE; exit; fi
echo "$job" >"$job.txt"
. .gtd/TODO.md
"""
ASK, REVIEW, HANG = "touch .gtd/ask", "touch .gtd/review", "hang"


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


class Harness:
    def __init__(self, repo, home):
        self.repo = repo
        self.home = home
        self.started = []
        repo.env["GTD_LOOP_AGENT_CMD"] = f". {write_executable(home / 'agent', AGENT)}"

    def __call__(self, *args, status=0, cwd=None, env=None):
        """Run the command in this process, which spares most of its time."""
        with (
            chdir(cwd or self.repo.path),
            patch.dict(os.environ, self.repo.env | (env or {}), clear=True),
            patch.object(sys, "argv", ["gtd-fleet", *args]),
            redirect_stdout(io.StringIO()) as stdout,
            redirect_stderr(io.StringIO()) as stderr,
        ):
            result = subprocess.CompletedProcess(args, main(), stdout.getvalue(), stderr.getvalue())
        assert result.returncode == status, result.stdout + result.stderr
        return result

    def sketches(self, **sketches):
        for name, text in sketches.items():
            (self.home / f"{name}.md").write_text(f"{text}\n")
        return [str(self.home / f"{name}.md") for name in sketches]

    def run(self, *options, status=0, **sketches):
        return self("run", *options, *self.sketches(**sketches), status=status)

    def start(self, *args, cwd=None, env=None):
        """Start the command in the background; what it prints goes to the file `.output`."""
        output = self.home / f"output-{len(self.started)}"
        with output.open("w") as file:
            process = subprocess.Popen(
                ["gtd-fleet", *args],
                cwd=cwd or self.repo.path,
                env=self.repo.env | (env or {}),
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
            )
        process.output = output
        self.started.append(process)
        return process

    def finish(self, process, status=0):
        assert process.wait(60) == status, process.output.read_text()
        return process.output.read_text()

    def close(self):
        for pid_file in self.home.glob("*.pid"):
            self.release(pid_file.stem)
        for process in self.started:
            process.terminate()
        for process in self.started:
            process.wait(60)

    def hanging(self, name):
        """Return the id of the job's agent, once it hangs."""
        path = self.home / f"{name}.pid"
        return int(wait_for(lambda: path.exists() and path.read_text().strip()))

    def release(self, name):
        (self.home / f"{name}.go").touch()

    def jobs(self, *options, **more):
        return {job["name"]: job for job in json.loads(self("status", "--json", *options, **more).stdout)["jobs"]}

    def statuses(self):
        return {name: job["status"] for name, job in self.jobs().items()}

    def recorded(self, name):
        """Return the job's status file, as another orchestrator reads it."""
        path = self.state_dir / "jobs" / name / "status.json"
        return json.loads(path.read_text()) if path.exists() else {}

    def turns(self, name):
        path = self.home / "turns"
        lines = path.read_text().splitlines() if path.exists() else []
        return [line.split()[1] for line in lines if line.split()[0] == name]

    def worktree(self, name):
        return Repo(self.repo.path.with_name(f"{self.repo.path.name}.gtd-fleet") / "worktrees" / name, self.repo.env)

    def tip(self, name):
        return self.repo.git("rev-parse", f"gtd/{name}")

    def refs(self):
        """Return the names of all refs but those that retain ended processes."""
        names = self.repo.git("for-each-ref", "--format=%(refname)").split()
        return [name for name in names if not name.startswith("refs/gtd/retained/")]

    @property
    def state_dir(self):
        return self.repo.path / ".git" / "gtd-fleet"

    def everything(self):
        """Return all that a failed command must leave as it was."""
        files = {path: path.read_bytes() for path in self.repo.path.iterdir() if path.is_file()}
        questions = ("for-each-ref",), ("status", "--porcelain"), ("ls-files", "--stage"), ("worktree", "list")
        return files, [self.repo.git(*question) for question in questions]
