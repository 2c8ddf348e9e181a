"""opencode."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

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
from gtd_drivers.agents.prices import TokenUse
from gtd_drivers.agents.protocol import Activity, Failure, Task
from gtd_drivers.agents.usage import count, parse_dollars
from gtd_drivers.events import Said

_CUT_OFF = ("length", "content-filter")
# A denial is a tool error like any other, in the client's own words.
_DENIALS = ("The user has specified a rule", "The user rejected permission")
# Subagents work in sessions of their own, which the events leave out. Each row is a step or a tool of one.
_SUBAGENTS = """\
with recursive family(id) as (
  select id from session where parent_id = '{session}'
  union select session.id from session join family on parent_id = family.id
)
select json_object('type', 'subagent', 'part', json_remove(data, '$.state.output', '$.state.metadata')) from part
where session_id in family and time_created >= {since} and json_extract(data, '$.type') in ('step-finish', 'tool')
order by time_created"""


class Opencode(CliAgent):
    """Runs `opencode run`. Model names depend on the user's provider, so both tiers default to its own choice."""

    name = "opencode"
    picks_ids = True
    wrong_session = ("Session not found",)
    key_variables = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY")

    def call(self, request: ClientRequest) -> Invocation:
        task = request.task
        # Without a title it asks a model for one, and does not report what that costs.
        arguments = ["run", "--format", "json", "--dir", str(task.worktree), "--title", f"gtd {task.state}"]
        if request.model:
            arguments += ["-m", request.model]
        if request.session:
            arguments += ["-s", request.session]
        env = shell_time_limit(task, "OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS")
        if task.permissions == "full":
            return Invocation([*arguments, "--auto"], task.prompt, env)
        grant = permissions.grant(task, request.scratch, self.allow)
        rules = json.dumps(_rules(task, grant.commands))
        return Invocation(arguments, grant.prompt, env | {"OPENCODE_PERMISSION": rules}, grant.files)

    def reader(self, request: ClientRequest) -> OutputReader:
        return _OpencodeReader(request)


def _rules(task: Task, commands: Sequence[str]) -> dict[str, object]:
    removals = dict(permissions.removals(task))
    patterns = [f"{command} *" for command in (*commands, *permissions.LOOKING, "mkdir", *removals)]
    patterns += [f"{start}*" for start in removals.values()]
    # The last rule that matches wins. A denial lets the turn go on, whereas the default, asking, ends it.
    shell = {"*": "deny"} | dict.fromkeys(patterns, "allow") | {permissions.WRITING_GIT: "deny"}
    return {"bash": shell, "read": permissions.SECRETS, "external_directory": "deny", "webfetch": "deny"}


class _OpencodeReader(OutputReader):
    editors = ("write", "edit", "multiedit", "patch", "apply_patch")
    shells = ("bash",)
    # A step that ends with "stop" may be only the summary that makes room for more work.
    result_is_final = False
    _delegated = False
    _recovered = False

    def read(self, event: object) -> Iterable[Activity]:
        if isinstance(event, dict) and isinstance(session := event.get("sessionID"), str):
            self.session = session
        match event:
            case {"type": "step_start"}:
                self._recovered |= self.failure is not None
                self.answered, self.failure = False, None
            case {"type": "text", "part": {"synthetic": True}}:
                self.answered = False  # The client itself tells the model to go on.
            case {"type": "text", "part": {"text": str(text)}}:
                yield Said(text)
            case {
                "type": "tool_use" | "subagent",
                "part": {"callID": str(use), "tool": str(name), "state": dict(state)},
            }:
                self._delegated |= name == "task"
                # The client reports a tool only once it has ended.
                yield self.tools.start(use, name, state.get("input"))
                denied = str(state.get("error")).startswith(_DENIALS)
                yield self.tools.end(use, failed=state.get("status") != "completed", denied=denied)
            case {"type": "step_finish", "part": dict(step)}:
                self._charge(step)
                # There is no result event: a turn is over when its last step ends with the model having no more to say.
                self.answered = step.get("reason") == "stop"
                self.failure = cut_off(step["reason"]) if step.get("reason") in _CUT_OFF else self.failure
            case {"type": "subagent", "part": dict(step)}:
                self._charge(step)
            case {"type": "error", **rest}:
                self._fail(rest.get("error"))

    def follow_up(self, cut_short: bool) -> Sequence[str]:
        # A call that was cut short may have had a subagent at work.
        if not ((self._delegated or cut_short) and self.session and re.fullmatch(r"\w+", self.session)):
            return ()
        since = round(datetime.fromisoformat(self.started).timestamp() * 1000)
        return ["db", _SUBAGENTS.format(session=self.session, since=since)]

    def close(self, status: int, output: str, errors: str) -> Failure | None:
        # It exits with 1 after any error, even one that it got over.
        return super().close(0 if self._recovered and status == 1 and self.answered else status, output, errors)

    def _fail(self, error: object) -> None:
        self.failure = _failure(error)
        match error:
            case {"name": "ContextOverflowError"} | {"data": {"statusCode": 400 | 413}}:
                self.history_rejected = True

    def _charge(self, step: Mapping[str, object]) -> None:
        cost, model, prices = parse_dollars(step.get("cost")), self.request.model, self.request.prices
        usage = gtd.Usage(cost, None, model)
        if isinstance(counts := step.get("tokens"), dict):
            cached, stored = count(counts.get("cache"), "read"), count(counts.get("cache"), "write")
            read, written = count(counts, "input") + cached + stored, count(counts, "output", "reasoning")
            usage = usage._replace(tokens=gtd.Tokens(read, written))
            # It reports 0 for a model that it has no price for.
            if prices.own and not cost:
                usage, self.estimated = prices.estimate(TokenUse(read, written, cached, stored), model), True
        self.usage = gtd.add_usage(self.usage, usage)


def _failure(error: object) -> Failure:
    match error:
        case {"name": "ProviderAuthError", "data": {"message": str(message)}}:
            return Failure("auth", message)
        case {"data": {"message": str(message), "isRetryable": True}}:
            return Failure("transient", message)
        case {"data": {"message": str(message), **data}}:
            return Failure(http_failure(data.get("statusCode")), message)
    return Failure("error", str(error))
