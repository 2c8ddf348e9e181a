"""A shell command as the agent."""

import os
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import gtd
from gtd_drivers.agents.clients.base import exit_failure, write_files
from gtd_drivers.agents.protocol import Failure, Result, Spent, Task
from gtd_drivers.agents.usage import dollars
from gtd_drivers.system.children import CannotStart, Child, Tail, run_child, tee

# Linux starts no program with a variable of 128 KiB, its name included.
_MAX_VARIABLE_BYTES = 128 * 1024 - 64


class Bash:
    """Runs a command with `bash -c`, and takes its exit status for the verdict; `models` renames tiers."""

    name = "bash"

    def __init__(self, command: str, *, models: Mapping[str, str] | None = None) -> None:
        self.command = command
        self.models = dict(models or {})

    async def run(self, task: Task) -> Result:
        model = self.models.get(task.model or "", task.model)
        with TemporaryDirectory(prefix="gtd-") as scratch:
            prompt_file, cost_file = Path(scratch, "prompt.md"), Path(scratch, "cost")
            write_files({prompt_file: task.prompt})
            env = _env(task, model) | {"GTD_LOOP_PROMPT_FILE": str(prompt_file), "GTD_LOOP_COST_FILE": str(cost_file)}
            child = Child(["bash", "-c", self.command], task.worktree, env, task.prompt, grace=task.grace)
            output = Tail()
            try:
                status = await run_child(child, tee(task.log, output))
            except CannotStart as error:
                return Result(failure=Failure("crashed", str(error)))
            finally:
                written = _read_cost(cost_file)
                usage = gtd.Usage() if (cost := dollars(written)) is None else gtd.Usage(cost, model=model)
                if cost is not None:
                    task.report(Spent(usage))
        if status:
            return Result(usage, exit_failure(status, output.text))
        if written and cost is None:
            # Going on would leave the cost limit blind.
            message = f"GTD_LOOP_COST_FILE must hold a number of dollars, such as 0.25, not {written!r}"
            return Result(failure=Failure("error", message))
        return Result(usage)


def _env(task: Task, model: str | None) -> dict[str, str]:
    env = {name: value for name, value in task.env.items() if name != "GTD_LOOP_PROMPT"}
    if "\0" not in task.prompt and len(os.fsencode(task.prompt)) < _MAX_VARIABLE_BYTES:
        env["GTD_LOOP_PROMPT"] = task.prompt
    return env | {
        "GTD_LOOP_STATE": task.state,
        "GTD_LOOP_MODEL": model or "",
        "GTD_LOOP_MEMORY": task.memory or "",
        "GTD_LOOP_SESSION_ID": task.session.id,
        "GTD_LOOP_MEMORY_RESUME": "1" if task.session.resume else "0",
    }


def _read_cost(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(200).strip()
