"""Google's Gemini CLI."""

import glob
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import ClassVar

import gtd
from gtd_drivers.agents.clients import permissions
from gtd_drivers.agents.clients.base import CliAgent
from gtd_drivers.agents.clients.failures import api_failure, cut_off
from gtd_drivers.agents.clients.reader import (
    ClientRequest,
    Invocation,
    OutputReader,
    SessionRecord,
)
from gtd_drivers.agents.prices import TokenUse
from gtd_drivers.agents.protocol import Activity, Failure, Task
from gtd_drivers.agents.usage import count
from gtd_drivers.events import Said

_SHELL = "run_shell_command"
_DENIALS = ("policy_violation", "tool_not_registered")
_ALIASES = ("auto", "pro", "flash", "flash-lite")
_REASON = re.compile(r"^  reason: '(\w+)'", re.MULTILINE)
# Of a context of 1,048,576 tokens.
_NEARLY_FULL = 900_000
_NO_CREDENTIALS = 41
_BAD_REQUEST = 400 % 256
# After an API error the client exits with the HTTP status, of which only the low byte arrives.
_HTTP_STATUSES = {status % 256: status for status in (401, 402, 403, 404, 408, 429, 500, 502, 503, 504)}


class Gemini(CliAgent):
    """Runs `gemini` headless."""

    name = "gemini"
    tiers: ClassVar[Mapping[str, str]] = {"smart": "pro", "base": "flash"}
    wrong_session = ("already exists", "Invalid session identifier", "No previous sessions found")
    key_variables = ("GEMINI_API_KEY", "GOOGLE_API_KEY")
    model_family = r"gemini-[\d.]+-pro(-preview)?"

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
        own = _home(task.env) / "policies"
        arguments += ["--approval-mode", "auto_edit", "--policy", str(own), "--policy", str(policy)]
        return Invocation(arguments, grant.prompt, files={**grant.files, policy: _policy(task, grant.commands)})

    def reader(self, request: ClientRequest) -> OutputReader:
        return _GeminiReader(request)

    def models_to_price(self, env: Mapping[str, str]) -> Sequence[str]:
        return [model for model in self.models.values() if model not in _ALIASES]


def _home(env: Mapping[str, str]) -> Path:
    return Path(env.get("GEMINI_CLI_HOME") or env.get("HOME", ""), ".gemini")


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
    """Reads the session record too: the events tell the spending only at the end, and never of a full context."""

    editors = ("write_file", "replace")
    shells = (_SHELL,)
    speaks_in_pieces = True

    def __init__(self, request: ClientRequest) -> None:
        super().__init__(request)
        self.estimated = True
        pattern = f"*/chats/session-*-{glob.escape(str(request.session)[:8])}.jsonl"
        self._record = SessionRecord(_home(request.task.env) / "tmp", pattern, self.started)
        self._replies: set[str] = set()
        self._context_is_full = False
        self._spoke_last = False

    def is_piece(self, event: object) -> bool:
        return isinstance(event, dict) and event.get("delta") is True

    def read(self, event: object) -> Iterable[Activity]:
        match event:
            case {"type": "message", "role": "assistant", "content": str(text)}:
                # An error is fatal unless the model goes on.
                self.failure, self._spoke_last = None, True
                yield Said(text)
            case {"type": "tool_use", "tool_id": str(use), "tool_name": str(name), **rest}:
                self.failure, self._spoke_last = None, False
                self._read_record()
                yield self.tools.start(use, name, rest.get("parameters"))
            case {"type": "tool_result", "tool_id": str(use), "error": {"type": kind}} if kind in _DENIALS:
                yield self.tools.end(use, failed=True, denied=True)
            case {"type": "tool_result", "tool_id": str(use), **rest}:
                yield self.tools.end(use, failed=rest.get("status") != "success")
            case {"type": "error", "message": str(message)}:
                self.failure = Failure("error", message)
            case {"type": "result", **result}:
                self._read_record()
                self._result(result)

    def finish(self, output: str) -> Iterable[Activity]:
        if not self.answered:
            self._read_record()
        return ()

    def close(self, status: int, output: str, errors: str) -> Failure | None:
        failure = super().close(status, output, errors)
        self.history_rejected |= status == _BAD_REQUEST
        if failure and status == _NO_CREDENTIALS:
            return failure._replace(kind="auth")
        if failure and failure.kind == "error":
            return api_failure(failure.message, _HTTP_STATUSES.get(status), _REASON.findall(errors)[-1:])
        return failure

    def _read_record(self) -> None:
        for entry in self._record.news():
            match entry:
                case {"type": "gemini", "id": str(reply), "model": str(model), "tokens": dict(counts)}:
                    self._context_is_full = count(counts, "input") > _NEARLY_FULL
                    # A reply is written again each time that one of its tools ends.
                    if reply not in self._replies:
                        self._replies.add(reply)
                        self.usage = gtd.add_usage(self.usage, self._priced(model, counts, "input", "output", "total"))

    def _result(self, result: Mapping[object, object]) -> None:
        self.answered = True
        if isinstance(stats := result.get("stats"), dict):
            by_model = stats.get("models")
            models = by_model.items() if by_model and isinstance(by_model, dict) else [(None, stats)]
            usages = [self._priced(*each, "input_tokens", "output_tokens", "total_tokens") for each in models]
            self.usage = reduce(gtd.add_usage, sorted(usages, key=lambda usage: usage.cost or 0, reverse=True))
        match result:
            case {"status": "success"}:
                # With a full context it asks the model nothing more, and calls that a success.
                if not self._spoke_last and (self._context_is_full or self.usage.tokens == (0, 0)):
                    self.history_rejected = True
                    self.failure = self.failure or cut_off("the model was not asked to go on; its context may be full")
            case {"error": {"message": str(message)}}:
                self.failure = Failure("error", message)
            case _:
                self.failure = self.failure or Failure("error", "the agent reported an error without a message")

    def _priced(self, model: str | None, counts: object, *names: str) -> gtd.Usage:
        read, written, total = (count(counts, name) for name in names)
        # Thinking shows only in the total.
        tokens = TokenUse(read, max(written, total - read), count(counts, "cached"))
        return self.request.prices.estimate(tokens, model, named=self.request.model not in (None, *_ALIASES))
