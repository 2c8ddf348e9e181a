"""A tiny workflow, an agent made of functions, and ways to run the loop on them in process or as a command."""

import inspect
import json
import subprocess
import time
from decimal import Decimal
from functools import partial
from typing import NamedTuple

import anyio
import psutil

import gtd
import gtd_drivers
from gtd_drivers.agents import Failure, Result, ToolEnded, ToolStarted

TINY = """
workflow:
  vars: {check: "true", greeting: Have a look.}
  entry: {default: main}
  machines:
    main:
      entry: idle
      model: base
      states:
        idle:
          actor: human
          message: Sketch something.
          file: .gtd/TODO.md
          on: {"* **": work}
        work:
          actor: agent
          label: Working
          prompt: Do the work.
          file: .gtd/PLAN.md
          mode: qa
          on: {"* .gtd/ASK.md": ask, "* *.txt": check, "* .gtd/PLAN.md": check}
        ask:
          actor: human
          message: Answer these.
          file: .gtd/ASK.md
          mode: qa
          answerGate: true
          on: {"* **": check}
        check:
          actor: check
          label: Checking
          script: <%= it.vars.check %>
          on: {"* .gtd/RED.md": red, "* **": gate, C: gate}
        red:
          actor: human
          message: It is red.
          on: {"* **": check}
        gate:
          actor: human
          label: Approval
          message: <%= it.vars.greeting %>
          on: {"* **": work, C: done}
        judge:
          actor: agent
          entry: true
          prompt: Object, or change nothing to approve.
          on: {"* **": work, C: gate}
        done:
          commit: "feat: tiny"
"""
PLAN = "# Plan\n"
BAD_PLAN = "## Open Questions\n\n###\n"
WRITE_B = "echo b >>b.txt"


def tiny(repo, more="", *, at="work"):
    """Commit the tiny workflow, with more top-level config, and land a sketch unless `at` is `idle`."""
    repo.commit("configure", {".gtdrc": TINY + more})
    if at == "judge":
        repo.apply(repo.engine.enter(at))
    elif at != "idle":
        repo.land({".gtd/TODO.md": "Do it.\n"})
    if at in ("check", "gate"):
        repo.land({"b.txt": "b\n"})
    if at == "gate":
        repo.land()
    return repo


def spending(dollars, **fields):
    return Result(gtd.Usage(Decimal(dollars), model="m"), **fields)


def failing(kind, dollars=None, **fields):
    usage = spending(dollars).usage if dollars else gtd.Usage()
    return Result(usage, Failure(kind, f"it went {kind}", **fields))


def writing(files, *, failed=False):
    """Return a move that writes files with a tool, so that the agent's events show it."""

    def move(task):
        task.report(ToolStarted("1", "Write", writes=tuple(files)))
        task.report(ToolEnded("1", "Write", failed=failed))
        return files

    return move


def shell(repo, command):
    """Return a move that runs a command in the agent's environment."""
    return lambda task: repo.run("bash", "-ec", command, env=task.env).check_returncode()


def saved(repo, path):
    """Return each version of a file that the loop has saved."""
    refs = repo.git("for-each-ref", "--format=%(refname)", "refs/gtd/saved").split()
    return {repo.git("show", f"{ref}:{path}") for ref in refs if path in repo.files(ref)}


class Scripted:
    """Makes one move a run: files to write, a result, a function of the task, or a list of those."""

    def __init__(self, repo, *moves):
        self.repo = repo
        self.moves = list(moves)
        self.tasks = []

    async def run(self, task):
        self.tasks.append(task)
        assert self.moves, f"the agent was run once too often, at {task.state}"
        move = self.moves.pop(0)
        result = Result()
        for part in move if isinstance(move, list) else [move]:
            made = part(task) if callable(part) else part
            made = await made if inspect.isawaitable(made) else made
            if isinstance(made, dict):
                self.repo.write(made)
            elif isinstance(made, Result):
                result = made
        return result


class Run(NamedTuple):
    outcome: gtd_drivers.Outcome
    events: list
    tasks: list

    @property
    def reason(self):
        return self.outcome.reason

    @property
    def message(self):
        return self.outcome.message

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]


def drive(repo, *moves, **options):
    """Run the loop in process with an agent that makes exactly these moves."""
    agent, heard = Scripted(repo, *moves), []
    options = {"agent": agent, "on_event": heard.append, "env": repo.env} | options
    outcome = anyio.run(partial(gtd_drivers.run, repo.path, **options))
    assert not agent.moves, f"moves were left over: {outcome}"
    return Run(outcome, heard, agent.tasks)


def loop(repo, *args, agent=WRITE_B, command="gtd-loop", env=None, **options):
    """Run the command to its end with the bash agent."""
    return repo.run(command, *args, env={"GTD_LOOP_AGENT_CMD": agent} | (env or {}), **options)


def spawn(repo, *args, agent=WRITE_B, command=("gtd-loop",), env=None):
    """Start the command in a session of its own."""
    return subprocess.Popen(
        [*command, *args],
        cwd=repo.path,
        env=repo.env | {"GTD_LOOP_AGENT_CMD": agent} | (env or {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def parsed(stdout):
    return [json.loads(line) for line in stdout.split("\n")[:-1]]


def eventually(condition):
    """Return the condition's first true value."""
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.02)
    return value


def written_pid(path):
    return int(eventually(lambda: path.exists() and path.read_text().strip()))


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
