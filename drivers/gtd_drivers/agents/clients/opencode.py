"""opencode."""

import json
from collections.abc import Iterable, Mapping, Sequence

import gtd
from gtd_drivers.agents.clients import permissions
from gtd_drivers.agents.clients.base import CliAgent, ClientRequest, Invocation, OutputReader
from gtd_drivers.agents.clients.fields import http_failure
from gtd_drivers.agents.protocol import Activity, Failure, Task
from gtd_drivers.agents.usage import add, count, dollars
from gtd_drivers.events import Said

# A denial is a tool error like any other, in the client's own words.
_DENIALS = ("The user has specified a rule", "The user rejected permission")


class Opencode(CliAgent):
    """Runs `opencode run`. Model names depend on the user's provider, so both tiers default to its own choice."""

    name = "opencode"
    picks_ids = True
    wrong_session = ("Session not found",)

    def call(self, request: ClientRequest) -> Invocation:
        task = request.task
        # Without a title it asks a model for one, and does not report what that costs.
        arguments = ["run", "--format", "json", "--dir", str(task.worktree), "--title", f"gtd {task.state}"]
        if request.model:
            arguments += ["-m", request.model]
        if request.session:
            arguments += ["-s", request.session]
        if task.permissions == "full":
            return Invocation([*arguments, "--auto"], task.prompt)
        grant = permissions.grant(task, request.scratch, self.allow)
        rules = json.dumps(_rules(task, grant.commands))
        return Invocation(arguments, grant.prompt, {"OPENCODE_PERMISSION": rules}, grant.files)

    def transcript(self, request: ClientRequest) -> OutputReader:
        return _OpencodeReader(request)


def _rules(task: Task, commands: Sequence[str]) -> dict[str, object]:
    removals = dict(permissions.removals(task))
    patterns = [f"{command} *" for command in (*commands, *permissions.LOOKING, "mkdir", *removals)]
    patterns += [f"{start}*" for start in removals.values()]
    # The last rule that matches wins. A denial lets the turn go on, whereas the default, asking, ends it.
    shell = {"*": "deny"} | dict.fromkeys(patterns, "allow") | {permissions.WRITING_GIT: "deny"}
    return {"bash": shell, "external_directory": "deny", "webfetch": "deny"}


class _OpencodeReader(OutputReader):
    editors = ("write", "edit", "multiedit", "patch", "apply_patch")
    shells = ("bash",)

    def read(self, event: object) -> Iterable[Activity]:
        match event:
            case {"sessionID": str(session)}:
                self.session = session
        match event:
            case {"type": "step_start"}:
                self.answered = False
            case {"type": "text", "part": {"text": str(text)}}:
                yield Said(text)
            case {"type": "tool_use", "part": {"callID": str(use), "tool": str(name), "state": dict(state)}}:
                # The client reports a tool only once it has ended.
                yield self.tools.start(use, name, state.get("input"))
                denied = str(state.get("error")).startswith(_DENIALS)
                yield self.tools.end(use, failed=state.get("status") == "error", denied=denied)
            case {"type": "step_finish", "part": dict(step)}:
                # There is no result event: a turn is over when a step ends because the model has no more to say.
                self.answered = step.get("reason") == "stop"
                self.usage = add(self.usage, gtd.Usage(dollars(step.get("cost")), _tokens(step), self.request.model))
            case {"type": "error", **rest}:
                self.failure = _failure(rest.get("error"))


def _tokens(step: Mapping[str, object]) -> gtd.Tokens | None:
    if not isinstance(tokens := step.get("tokens"), dict):
        return None
    read = count(tokens, "input") + count(tokens.get("cache"), "read", "write")
    return gtd.Tokens(read, count(tokens, "output", "reasoning"))


def _failure(error: object) -> Failure:
    match error:
        case {"name": "ProviderAuthError", "data": {"message": str(message)}}:
            return Failure("auth", message)
        case {"data": {"message": str(message), "isRetryable": True}}:
            return Failure("transient", message)
        case {"data": {"message": str(message), **data}}:
            return Failure(http_failure(data.get("statusCode")), message)
    return Failure("error", str(error))
