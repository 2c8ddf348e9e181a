"""Google's Gemini CLI."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import ClassVar

import gtd
from gtd_drivers.agents.clients import permissions
from gtd_drivers.agents.clients.base import CliAgent, ClientRequest, Invocation, OutputReader
from gtd_drivers.agents.clients.fields import http_failure
from gtd_drivers.agents.protocol import Activity, Failure, Task
from gtd_drivers.agents.usage import count
from gtd_drivers.events import Said

_SHELL = "run_shell_command"
_DENIALS = ("policy_violation", "tool_not_registered")
# The type of this error is "unknown", and its exit status is that of a passing rate limit.
_DAILY_QUOTA = "[API Error: You have exhausted your daily quota"
_NO_CREDENTIALS = 41
# After an API error the client exits with the HTTP status, of which only the low byte arrives.
_HTTP_STATUSES = {status % 256: status for status in (401, 402, 403, 404, 408, 429, 500, 502, 503, 504)}


class Gemini(CliAgent):
    """Runs `gemini` headless."""

    name = "gemini"
    tiers: ClassVar[Mapping[str, str]] = {"smart": "pro", "base": "flash"}
    wrong_session = ("already exists", "Invalid session identifier", "No previous sessions found")

    def call(self, request: ClientRequest) -> Invocation:
        task = request.task
        arguments = ["-o", "stream-json", "--skip-trust"]
        arguments += ["--resume" if request.resume else "--session-id", str(request.session)]
        if request.model:
            arguments += ["-m", request.model]
        if task.permissions == "full":
            return Invocation([*arguments, "--approval-mode", "yolo"], task.prompt)
        grant, policy = permissions.grant(task, request.scratch, self.allow), request.scratch / "gtd.toml"
        # Naming a policy replaces the user's own, so those are named too.
        own = Path(task.env.get("GEMINI_CLI_HOME") or task.env.get("HOME", ""), ".gemini", "policies")
        arguments += ["--approval-mode", "auto_edit", "--policy", str(own), "--policy", str(policy)]
        return Invocation(arguments, grant.prompt, files={**grant.files, policy: _policy(task, grant.commands)})

    def transcript(self, request: ClientRequest) -> OutputReader:
        return _GeminiReader(request)


def _policy(task: Task, commands: Sequence[str]) -> str:
    removals = dict(permissions.removals(task))
    rules = [
        f"commandPrefix = {_toml([*commands])}\nallowRedirection = true",
        f"commandPrefix = {_toml([*permissions.LOOKING, 'mkdir', *removals])}",
        # A prefix ends with a whole word, so a path in a directory needs a pattern, which sees the command as JSON.
        *(f"commandRegex = {_toml(re.escape(_toml(start)[1:-1]))}" for start in removals.values()),
    ]
    rules = [f'decision = "allow"\npriority = 1\n{rule}' for rule in rules]
    rules.append(f'decision = "deny"\npriority = 2\ncommandRegex = {_toml(permissions.WRITING_GIT.replace("*", ".*"))}')
    return "".join(f'[[rule]]\ntoolName = "{_SHELL}"\n{rule}\n' for rule in rules)


def _toml(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)


class _GeminiReader(OutputReader):
    editors = ("write_file", "replace")
    shells = (_SHELL,)

    def read(self, event: object) -> Iterable[Activity]:
        match event:
            case {"type": "message", "role": "assistant", "content": str(text)}:
                yield Said(text)
            case {"type": "tool_use", "tool_id": str(use), "tool_name": str(name), **rest}:
                yield self.tools.start(use, name, rest.get("parameters"))
            case {"type": "tool_result", "tool_id": str(use), "error": {"type": kind}} if kind in _DENIALS:
                yield self.tools.end(use, failed=True, denied=True)
            case {"type": "tool_result", "tool_id": str(use), **rest}:
                yield self.tools.end(use, failed=rest.get("status") != "success")
            case {"type": "result", **result}:
                self._result(result)

    def _result(self, result: Mapping[object, object]) -> None:
        self.answered = True
        if isinstance(stats := result.get("stats"), dict):
            models = stats["models"] if isinstance(stats.get("models"), dict) else {}
            busiest = max(models, key=lambda model: count(models[model], "total_tokens"), default=None)
            read = count(stats, "input_tokens")
            # Thinking shows only in the total.
            written = max(count(stats, "output_tokens"), count(stats, "total_tokens") - read)
            self.usage = gtd.Usage(tokens=gtd.Tokens(read, written), model=busiest)
        match result:
            case {"status": "success"}:
                self.failure = None
            case {"error": {"message": str(message)}}:
                self.failure = Failure("usage-limit" if message.startswith(_DAILY_QUOTA) else "error", message)
            case _:
                self.failure = Failure("error", "the agent reported an error without a message")

    def close(self, status: int, output: str, errors: str) -> Failure | None:
        failure = super().close(status, output, errors)
        if failure and status == _NO_CREDENTIALS:
            return failure._replace(kind="auth")
        if failure and failure.kind == "error":
            return failure._replace(kind=http_failure(_HTTP_STATUSES.get(status)))
        return failure
