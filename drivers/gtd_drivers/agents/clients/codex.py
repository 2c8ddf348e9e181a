"""OpenAI's Codex."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import ClassVar

import gtd
from gtd_drivers.agents.clients.base import CliAgent, ClientRequest, Invocation, OutputReader
from gtd_drivers.agents.clients.fields import http_failure
from gtd_drivers.agents.protocol import Activity, Failure, FailureKind
from gtd_drivers.agents.usage import count
from gtd_drivers.events import Said

_TOOLS = ("command_execution", "file_change", "mcp_tool_call", "web_search")
# Codex gives a failed turn no code, only a sentence of its own that starts in a fixed way.
_OPENINGS: dict[str, FailureKind] = {
    "You’ve hit your usage limit": "usage-limit",
    "Quota exceeded": "billing",
    "Missing environment variable": "auth",
    "We’re currently experiencing high demand": "transient",
    "Selected model is at capacity": "transient",
    "stream disconnected": "transient",
}
_SHELL_CALL = re.compile(r"\S*sh -l?c ")
_STATUS = re.compile(r"(?:unexpected status|exceeded retry limit, last status:) (\d{3})")
_RESET = re.compile(r"[Tt]ry again at (?:(?P<day>\w{3} \d+)\w\w, (?P<year>\d{4}) )?(?P<time>\d+:\d\d [AP]M)")


class Codex(CliAgent):
    """Runs `codex exec`."""

    name = "codex"
    tiers: ClassVar[Mapping[str, str]] = {"smart": "gpt-6.3-astra", "base": "gpt-6.2-sol"}
    picks_ids = True
    wrong_session = ("no rollout found for thread id", "already has an active writer")

    def call(self, request: ClientRequest) -> Invocation:
        task = request.task
        sandbox = "danger-full-access" if task.permissions == "full" else "workspace-write"
        # A resumed thread forgets its sandbox and model, and would keep its old directory.
        arguments = ["exec", "--json", "-s", sandbox, "-c", 'approval_policy="never"', "-C", str(task.worktree)]
        if request.model:
            arguments += ["-m", request.model]
        if request.session:
            arguments += ["resume", request.session]
        return Invocation([*arguments, "-"], task.prompt)

    def transcript(self, request: ClientRequest) -> OutputReader:
        return _CodexReader(request)


class _CodexReader(OutputReader):
    editors = ("file_change",)
    shells = ("command_execution",)

    def read(self, event: object) -> Iterable[Activity]:
        match event:
            case {"type": "thread.started", "thread_id": str(thread)}:
                self.session = thread
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
                yield Said(text)
            case {"type": "item.started" | "item.completed" as stage, "item": dict(item)} if item.get("type") in _TOOLS:
                yield from self._tool(item, ended=stage == "item.completed")
            case {"type": "turn.completed", **rest}:
                self.answered = True
                if usage := rest.get("usage"):
                    tokens = gtd.Tokens(count(usage, "input_tokens"), count(usage, "output_tokens"))
                    self.total = gtd.Usage(tokens=tokens, model=self.request.model)
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                self.answered = True
                self.failure = Failure(_kind(message), message, _reset_time(message))

    def _tool(self, item: Mapping[str, object], ended: bool) -> Iterator[Activity]:
        use, name = str(item.get("id", "")), str(item["type"])
        if use not in self.tools:
            yield self.tools.start(use, name, _arguments(item))
        if ended:
            failed = item.get("status") in ("failed", "declined")
            # A patch that the sandbox refuses looks like any other that fails.
            yield self.tools.end(use, failed=failed, denied=failed and name == "file_change")


def _arguments(item: Mapping[str, object]) -> Mapping[str, object]:
    match item:
        case {"changes": list(changes)}:
            return {"paths": [change.get("path") for change in changes if isinstance(change, dict)]}
        case {"command": str(command)} if _SHELL_CALL.match(command):
            with suppress(ValueError, IndexError):
                return {"command": shlex.split(command)[2]}
    return item


def _kind(message: str) -> FailureKind:
    if status := _STATUS.match(message):
        return http_failure(int(status[1]))
    return next((kind for opening, kind in _OPENINGS.items() if message.startswith(opening)), "error")


def _reset_time(message: str) -> datetime | None:
    # Local time, cut to the minute, and without a date if it is today's.
    if reset := _RESET.search(message):
        day = f"{reset['day']} {reset['year']}" if reset["day"] else f"{date.today():%b %d %Y}"
        with suppress(ValueError, OverflowError):
            return datetime.strptime(f"{day} {reset['time']}", "%b %d %Y %I:%M %p").astimezone() + timedelta(minutes=1)
    return None
