"""A shell command as the agent."""

import os
from collections.abc import Iterable, Mapping
from typing import ClassVar

import gtd
from gtd_drivers.agents.clients.base import TIERS, CliAgent
from gtd_drivers.agents.clients.failures import exit_failure
from gtd_drivers.agents.clients.reader import ClientRequest, Invocation, OutputReader
from gtd_drivers.agents.protocol import Activity, Failure
from gtd_drivers.agents.usage import parse_dollars

# Linux starts no program with a variable of 128 KiB, its name included.
_MAX_VARIABLE_BYTES = 128 * 1024 - 64


class Bash(CliAgent):
    """Runs a command with `bash -c`, and takes its exit status for the verdict; `models` renames tiers."""

    name = "bash"
    tiers: ClassVar = {tier: tier for tier in TIERS}

    def __init__(self, command: str, *, models: Mapping[str, str] | None = None) -> None:
        super().__init__(models=models)
        self.command = command

    def call(self, request: ClientRequest) -> Invocation:
        task, prompt_file = request.task, request.scratch / "prompt.md"
        fits = "\0" not in task.prompt and len(os.fsencode(task.prompt)) < _MAX_VARIABLE_BYTES
        env = {
            "GTD_LOOP_PROMPT": task.prompt if fits else None,
            "GTD_LOOP_PROMPT_FILE": str(prompt_file),
            "GTD_LOOP_COST_FILE": str(request.scratch / "cost"),
            "GTD_LOOP_STATE": task.state,
            "GTD_LOOP_MODEL": request.model or "",
            "GTD_LOOP_MEMORY": task.memory or "",
            "GTD_LOOP_SESSION_ID": request.session,
            "GTD_LOOP_MEMORY_RESUME": "1" if request.resume else "0",
        }
        # One stream keeps what it prints in order.
        return Invocation(["-c", f"exec 2>&1; {self.command}"], task.prompt, env, {prompt_file: task.prompt})

    def reader(self, request: ClientRequest) -> OutputReader:
        return _BashReader(request)


class _BashReader(OutputReader):
    _cost = ""

    def read(self, event: object) -> Iterable[Activity]:
        return ()

    def finish(self, output: str) -> Iterable[Activity]:
        if (path := self.request.scratch / "cost").is_file():
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                self._cost = file.read(200).strip()
        if (cost := parse_dollars(self._cost)) is not None:
            self.usage = gtd.Usage(cost, model=self.request.model)
        return ()

    def close(self, status: int, output: str, errors: str) -> Failure | None:
        if status:
            return exit_failure(status, output or errors)
        if self._cost and self.usage.cost is None:
            # Going on would leave the cost limit blind.
            message = f"GTD_LOOP_COST_FILE must hold a number of dollars, such as 0.25, not {self._cost!r}"
            return Failure("error", message)
        return None
