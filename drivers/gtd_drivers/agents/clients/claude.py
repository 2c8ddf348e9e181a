"""Claude Code."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from functools import reduce
from typing import ClassVar

import gtd
from gtd_drivers.agents.clients import permissions
from gtd_drivers.agents.clients.base import CliAgent
from gtd_drivers.agents.clients.failures import cut_off, http_failure
from gtd_drivers.agents.clients.reader import (
    ClientRequest,
    Invocation,
    OutputReader,
    shell_time_limit,
)
from gtd_drivers.agents.protocol import Activity, Failure, FailureKind, Permissions
from gtd_drivers.agents.usage import count, parse_dollars
from gtd_drivers.events import Said

_ENV = {
    # A background job would go on editing after the result.
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    # Otherwise a test command that starts with `cd` works only once.
    "CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR": "1",
}
# With these the work would go on after the result, or in another worktree.
_BARRED_TOOLS = ("Monitor", "ScheduleWakeup", "CronCreate", "Workflow", "EnterWorktree")
# Earlier versions report what one call spent where later ones report the whole session.
_FIRST_WITH_TOTALS = (2, 1, 277)
_ERRORS: dict[str, FailureKind] = {
    "authentication_failed": "auth",
    "billing_error": "billing",
    "model_not_found": "model",
    "overloaded": "transient",
    "rate_limit": "transient",
    "server_error": "transient",
}


class Claude(CliAgent):
    """Runs `claude -p`."""

    name = "claude"
    tiers: ClassVar[Mapping[str, str]] = {"smart": "opus", "base": "sonnet"}
    wrong_session = ("No conversation found with session ID", "is already in use")
    key_variables = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")

    def check(self, permissions: Permissions, env: Mapping[str, str]) -> None:
        super().check(permissions, env)
        if permissions == "full" and os.getuid() == 0 and env.get("IS_SANDBOX") != "1":
            raise gtd.UsageError(
                "Claude Code refuses full permissions when it runs as root",
                "Run as another user, or with the default permissions.",
            )

    def call(self, request: ClientRequest) -> Invocation:
        task = request.task
        arguments = ["-p", "--output-format", "stream-json", "--verbose"]
        arguments += ["--resume" if request.resume else "--session-id", str(request.session)]
        if request.model:
            arguments += ["--model", request.model]
        if task.budget:
            arguments += ["--max-budget-usd", f"{task.budget:f}"]
        arguments += ["--disallowedTools", *_BARRED_TOOLS]
        # A prompt that starts with a slash would be run as one of the client's own commands.
        lead = "\n" if task.prompt.startswith("/") else ""
        env = _ENV | shell_time_limit(task, "BASH_DEFAULT_TIMEOUT_MS", "BASH_MAX_TIMEOUT_MS")
        if task.permissions == "full":
            return Invocation([*arguments, "--permission-mode", "bypassPermissions"], lead + task.prompt, env)
        grant = permissions.grant(task, request.scratch, self.allow)
        # The mode itself covers mkdir and rm inside the worktree.
        rules = [f"Bash({command} *)" for command in grant.commands]
        arguments += ["--disallowedTools", f"Bash({permissions.WRITING_GIT})"]
        arguments += ["--permission-mode", "acceptEdits", "--allowedTools", *rules]
        return Invocation(arguments, lead + grant.prompt, env, grant.files)

    def reader(self, request: ClientRequest) -> OutputReader:
        return _ClaudeReader(request)


class _ClaudeReader(OutputReader):
    editors = ("Write", "Edit", "MultiEdit", "NotebookEdit")
    shells = ("Bash",)

    def __init__(self, request: ClientRequest) -> None:
        super().__init__(request)
        self._keeps_totals = True
        self._error: str | None = None
        self._limit: Mapping[str, object] | None = None

    def read(self, event: object) -> Iterable[Activity]:
        match event:
            case {"type": "system", "subtype": "init", "claude_code_version": str(version)}:
                self._keeps_totals = tuple(map(int, re.findall(r"[0-9]{1,9}", version))) >= _FIRST_WITH_TOTALS
            case {"type": "system", "subtype": "permission_denied"}:
                self._deny(event)
            case {"type": "assistant", "error": str(error)}:
                self._error = error
            case {"type": "assistant" | "user" as role, "message": {"content": list(blocks)}}:
                # One call can hold several results: a subagent that ends late sets off another.
                self.answered = False
                self._error = None
                yield from self._blocks(blocks, spoken=role == "assistant")
            case {"type": "rate_limit_event", "rate_limit_info": dict(limit)}:
                # On extra usage the plan's allowance counts as rejected, though the calls go through.
                on_extra_usage = str(limit.get("overageStatus")).startswith("allowed")
                self._limit = limit if limit.get("status") == "rejected" and not on_extra_usage else None
            case {"type": "result", **result}:
                self._result(result)

    def _blocks(self, blocks: list[object], spoken: bool) -> Iterator[Activity]:
        for block in blocks:
            match block:
                case {"type": "text", "text": str(text)} if spoken:
                    yield Said(text)
                case {"type": "tool_use", "id": str(use), "name": str(name), **rest}:
                    yield self.tools.start(use, name, rest.get("input"))
                case {"type": "tool_result", "tool_use_id": str(use), **rest}:
                    yield self.tools.end(use, failed=rest.get("is_error") is True)

    def _result(self, result: Mapping[object, object]) -> None:
        self.answered = True
        self.usage = gtd.add_usage(self.usage, _by_model(result.get("model_usage_since_last_result")))
        total = _by_model(result.get("modelUsage"))._replace(cost=parse_dollars(result.get("total_cost_usd")))
        failed = result.get("is_error") or result.get("subtype", "success") != "success"
        if not self._keeps_totals:
            self.usage = total
        # A call that could not load its session reports a total of zero.
        elif total.cost or total.tokens or not failed:
            self.total = total
        denials = result.get("permission_denials")
        for denial in denials if isinstance(denials, list) else ():
            self._deny(denial)
        self.failure = self._failure(result) if failed else None
        self.history_rejected = self._error == "invalid_request" or result.get("api_error_status") in (400, 413)
        self.history_rejected |= str(result.get("result")).startswith("Prompt is too long")
        # A hook, for one, can end the turn without an error.
        if not failed and (reason := result.get("terminal_reason") or "completed") != "completed":
            self.failure = cut_off(reason)

    def _deny(self, denial: object) -> None:
        match denial:
            case {"tool_name": str(name), **rest}:
                self.tools.deny(self.tools.describe("", name, rest.get("tool_input")))

    def _failure(self, result: Mapping[object, object]) -> Failure:
        errors = result.get("errors")
        listed = "\n".join(map(str, errors)) if isinstance(errors, list) else ""
        message = str(result.get("result") or listed or result.get("subtype") or "it gave no reason")
        if result.get("subtype") == "error_max_budget_usd":
            return Failure("budget", message)
        match self._limit if self._error in (None, "rate_limit") else None:
            case {"resetsAt": int(time)} if 0 < time < 2**33:
                return Failure("usage-limit", message, datetime.fromtimestamp(time, UTC))
            case {}:
                return Failure("usage-limit", message)
        return Failure(_ERRORS.get(self._error or "") or http_failure(result.get("api_error_status")), message)


def _by_model(models: object) -> gtd.Usage:
    usages = [
        gtd.Usage(
            parse_dollars(spent.get("costUSD")),
            gtd.Tokens(
                count(spent, "inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"),
                count(spent, "outputTokens"),
            ),
            model,
        )
        for model, spent in (models.items() if isinstance(models, dict) else ())
        if isinstance(spent, dict)
    ]
    return reduce(gtd.add_usage, sorted(usages, key=lambda usage: usage.cost or 0, reverse=True), gtd.Usage())
