"""The tool calls of an ACP agent: what they are shown as, and which of them `edit` permits."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from acp import schema

from gtd_drivers.agents.clients import permissions, shell
from gtd_drivers.agents.clients.tools import ToolUses
from gtd_drivers.agents.protocol import Activity, Task

_Report = schema.ToolCallUpdate | schema.ToolCallStart
_PATH_KEYS = ("path", "filepath", "file_path")


class AcpTools:
    """Puts each call together from its updates, which may bring its command and its paths one by one."""

    def __init__(self, uses: ToolUses, task: Task, grant: permissions.Grant) -> None:
        self._uses, self._task, self._grant = uses, task, grant
        self._calls: dict[str, schema.ToolCallUpdate] = {}
        self._refused: set[str] = set()
        self.just_refused = False
        """Whether the agent has done nothing since it was last refused."""

    def update(self, report: _Report) -> Iterator[Activity]:
        call = self._merge(report)
        use, ended = call.tool_call_id, call.status in ("completed", "failed")
        if use in self._refused:
            return
        if isinstance(report, schema.ToolCallStart):
            self.just_refused = False
        # An edit is over in a moment, and may name its files only then.
        if use not in self._uses and (ended or (call.status == "in_progress" and call.kind != "edit")):
            yield self._uses.start(use, call.kind or "other", _arguments(call))
        if ended:
            del self._calls[use]
            yield self._uses.end(use, failed=call.status == "failed")

    def decide(
        self, request: schema.RequestPermissionRequest
    ) -> tuple[schema.RequestPermissionResponse, list[Activity]]:
        """Return the answer to a request for permission, and what there is to show of it."""
        call = self._merge(request.tool_call)
        use, permitted = call.tool_call_id, self._task.permissions == "full" or self._permits(call)
        # Never for always: the agent would keep that for the user's own sessions.
        wanted = "allow_once" if permitted else "reject_once"
        option = next((option.option_id for option in request.options if option.kind == wanted), None)
        shown: list[Activity] = []
        if not (permitted and option):
            self._refused.add(use)
            self.just_refused = True
            started = use in self._uses
            tool = self._uses.start(use, call.kind or "other", _arguments(call))
            shown = [*([] if started else [tool]), self._uses.end(use, failed=True, denied=True)]
        outcome: schema.AllowedOutcome | schema.DeniedOutcome = schema.DeniedOutcome(outcome="cancelled")
        if option:
            outcome = schema.AllowedOutcome(outcome="selected", option_id=option)
        return schema.RequestPermissionResponse(outcome=outcome), shown

    def _merge(self, report: _Report) -> schema.ToolCallUpdate:
        use = report.tool_call_id
        known = self._calls.get(use) or schema.ToolCallUpdate(tool_call_id=use)
        news = {name: value for name in schema.ToolCallUpdate.model_fields if (value := getattr(report, name))}
        self._calls[use] = known.model_copy(update=news)
        return self._calls[use]

    def _permits(self, call: schema.ToolCallUpdate) -> bool:
        paths, worktree = _paths(call), self._task.worktree
        if not all(permissions.is_inside(worktree, path) for path in paths):
            return False
        match call.kind:
            case "execute":
                return permissions.permits(_command(call), self._task, self._grant)
            case "edit" | "delete" | "move":
                return bool(paths)
            case "read" | "search":
                return bool(paths) and not any(permissions.is_secret(Path(path).name) for path in paths)
        return call.kind == "think"


def _arguments(call: schema.ToolCallUpdate) -> dict[str, object]:
    given = call.raw_input if isinstance(call.raw_input, dict) else {}
    if call.kind == "execute":
        return {"command": _command(call), "workdir": given.get("workdir") or given.get("cwd")}
    return {**given, "paths": _paths(call), "description": call.title}


def _command(call: schema.ToolCallUpdate) -> str:
    match call.raw_input:
        case {"command": str(command)}:
            return shell.unwrapped(command)
        case {"command": list(words)}:
            return shell.unwrapped(shlex.join(map(str, words)))
    return call.title or ""


def _paths(call: schema.ToolCallUpdate) -> list[str]:
    diffs = [content.path for content in call.content or () if isinstance(content, schema.FileEditToolCallContent)]
    given = call.raw_input if isinstance(call.raw_input, dict) else {}
    named = [path for key, path in given.items() if key.lower() in _PATH_KEYS and isinstance(path, str)]
    return [*diffs, *(location.path for location in call.locations or ()), *named]
