"""OpenAI's Codex."""

import glob
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from pathlib import Path

import gtd
from gtd_drivers.agents.clients import shell
from gtd_drivers.agents.clients.base import CliAgent
from gtd_drivers.agents.clients.failures import http_failure
from gtd_drivers.agents.clients.reader import ClientRequest, Invocation, OutputReader, SessionRecord, parse_json
from gtd_drivers.agents.prices import TokenUse
from gtd_drivers.agents.protocol import Activity, Failure, FailureKind
from gtd_drivers.agents.sessions import Conversation
from gtd_drivers.agents.usage import count
from gtd_drivers.events import Said

_TOOLS = ("command_execution", "file_change", "mcp_tool_call", "web_search", "collab_tool_call")
# The event of a failed turn has no code, only a sentence of Codex's own that starts in a fixed way.
_OPENINGS: dict[FailureKind, str] = {
    "usage-limit": "You've hit your usage limit",
    "billing": r"Quota exceeded|(Your workspace is|You're) out of credits|You hit your spend cap",
    "auth": "Missing environment variable|Not logged in|Your access token could not be refreshed",
    "transient": "We're currently experiencing high demand|Selected model is at capacity|stream disconnected"
    "|rate limit exceeded|Connection failed|request timed out",
}
# Those of its session record, and of the API's own errors, which it passes on as JSON.
_CODES: dict[FailureKind, str] = {
    "usage-limit": "usage_limit_.*",
    "billing": ".*spend_limit_exceeded|insufficient_quota",
    "auth": "unauthorized|invalid_api_key",
    "model": "model_not_found",
    "transient": "rate_limit_exceeded|server_.*|internal_server_error|.*_connection_failed|response_stream_.*",
}
_STATUS = re.compile(r"(?:unexpected status|exceeded retry limit, last status:) (\d{3})")
_RESET = re.compile(r"[Tt]ry again at (?:(?P<day>\w{3} \d+)\w\w, (?P<year>\d{4}) )?(?P<time>\d+:\d\d [AP]M)")


class Codex(CliAgent):
    """Runs `codex exec`. It has no names for models that last, so both tiers default to its own choice."""

    name = "codex"
    picks_ids = True
    wrong_session = ("no rollout found for thread id", "already has an active writer")
    key_variables = ("CODEX_API_KEY", "OPENAI_API_KEY")
    model_family = r"gpt-[5-9][\d.]*(-(?!pro|cyber)[a-z]+)?"

    def call(self, request: ClientRequest) -> Invocation:
        task = request.task
        sandbox = "danger-full-access" if task.permissions == "full" else "workspace-write"
        # A login shell would reset PATH, and lose gtd and the project's virtual environment.
        arguments = ["exec", "--json", "-c", 'approval_policy="never"', "-c", "allow_login_shell=false"]
        # A resumed thread forgets its sandbox and model, and would keep its old directory.
        arguments += ["-s", sandbox, "-C", str(task.worktree)]
        if request.model:
            arguments += ["-m", request.model]
        if request.session:
            arguments += ["resume", request.session]
        return Invocation([*arguments, "-"], task.prompt)

    def reader(self, request: ClientRequest) -> OutputReader:
        return _CodexReader(request)

    def models_to_price(self, env: Mapping[str, str]) -> Sequence[str]:
        configured = None if {"smart", "base"} <= self.models.keys() else _configured_model(env)
        return [*self.models.values(), *filter(None, [configured])]


class _CodexReader(OutputReader):
    """Reads the session records too: only they name the model, and count subagents and turns that fail."""

    editors = ("file_change",)
    shells = ("command_execution",)

    def __init__(self, request: ClientRequest) -> None:
        super().__init__(request)
        self.estimated = True
        self._records: dict[str, SessionRecord] = {}
        self._model = self._named = request.model or _configured_model(request.task.env)
        self._cached = request.before.cached
        self._code: object = None

    def read(self, event: object) -> Iterable[Activity]:
        match event:
            case {"type": "thread.started", "thread_id": str(thread)}:
                self.session = thread
                self._follow([thread])
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
                yield Said(text)
            case {"type": "item.started" | "item.completed" as stage, "item": dict(item)} if item.get("type") in _TOOLS:
                self._follow(item.get("receiver_thread_ids"))
                yield from self._read_records()
                yield from self._tool(item, ended=stage == "item.completed")
            case {"type": "turn.completed", **rest}:
                self.answered = True
                if usage := rest.get("usage"):
                    tokens = _tokens(usage)
                    self.total, self._cached = gtd.Usage(tokens=gtd.Tokens(*tokens[:2])), tokens.cached
                yield from self._read_records()
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                self.answered = True
                self.failure = Failure("error", message, _reset_time(message))
                # The body of an HTTP 400 is passed on as it is.
                self.history_rejected = message.startswith(("{", "Codex ran out of room"))

    def finish(self, output: str) -> Iterable[Activity]:
        return self._read_records()

    def spent(self) -> gtd.Usage:
        if self.usage.tokens or not (growth := super().spent().tokens):
            return self.usage
        counts_anew = self.total and growth == self.total.tokens
        return self._priced(TokenUse(*growth, self._cached - (0 if counts_anew else self.request.before.cached)))

    def conversation(self, session: str) -> Conversation:
        return super().conversation(session)._replace(cached=self._cached)

    def close(self, status: int, output: str, errors: str) -> Failure | None:
        if self.failure:
            return self.failure._replace(kind=_kind(self.failure.message, self._code))
        return super().close(status, output, errors)

    def _priced(self, tokens: TokenUse, model: str | None = None) -> gtd.Usage:
        return self.request.prices.estimate(tokens, model or self._model, named=bool(self._named))

    def _tool(self, item: Mapping[str, object], ended: bool) -> Iterator[Activity]:
        use, name = str(item.get("id", "")), str(item["type"])
        if use not in self.tools:
            yield self.tools.start(use, name, _arguments(item))
        if ended:
            failed = item.get("status") in ("failed", "declined")
            # A patch that the sandbox refuses looks like any other that fails.
            yield self.tools.end(use, failed=failed, denied=failed and name == "file_change")

    def _follow(self, threads: object) -> None:
        folder = _home(self.request.task.env) / "sessions"
        for thread in map(str, threads) if isinstance(threads, list) else ():
            self._records.setdefault(
                thread, SessionRecord(folder, f"*/*/*/*-{glob.escape(thread)}.jsonl", self.started)
            )

    def _read_records(self) -> Iterator[Activity]:
        read: set[str] = set()
        while thread := next((thread for thread in self._records if thread not in read), None):
            read.add(thread)
            for entry in self._records[thread].news():
                yield from self._recorded(entry, thread)

    def _recorded(self, entry: Mapping[str, object], thread: str) -> Iterator[Activity]:
        ours = thread == self.session
        match entry.get("payload"):
            case {"thread_id": other} if other != thread:
                pass  # A subagent's record may begin with a copy of its parent's.
            case {"model": str(model), "usage": usage} if entry.get("type") == "token_usage_record":
                self.usage = gtd.add_usage(self.usage, self._priced(_tokens(usage), model))
            case {"model": str(model)} if ours and entry.get("type") == "turn_context":
                self._model = model
            case {"type": "task_complete", "error": {"codex_error_info": code}} if ours:
                self._code = next(iter(code), None) if isinstance(code, dict) else code
            case {"type": "item_completed", "item": dict(item)}:
                self._follow(item.get("receiver_thread_ids") or [item.get("agent_thread_id") or thread])
                if unseen := _left_out_of_events(item, ours):
                    yield from self._tool(unseen, ended=True)


def _left_out_of_events(item: Mapping[str, object], ours: bool) -> Mapping[str, object] | None:
    """Return, in the shape of an event's item, a subagent's tool or the new names of files that a patch has moved."""
    match item:
        case {"type": "CommandExecution", "command": [*_, str(script)]} if not ours:
            return {**item, "type": "command_execution", "command": script}
        case {"type": "FileChange", "changes": dict(changes)}:
            moved = [change.get("move_path") for change in changes.values() if isinstance(change, dict)]
            if paths := [*filter(None, moved), *([] if ours else changes)]:
                return {**item, "type": "file_change", "changes": [{"path": path} for path in paths]}
    return None


def _arguments(item: Mapping[str, object]) -> Mapping[str, object]:
    match item:
        case {"changes": list(changes)}:
            return {"paths": [change.get("path") for change in changes if isinstance(change, dict)]}
        case {"command": str(command)}:
            return {"command": shell.unwrapped(command)}
    return item


def _tokens(usage: object) -> TokenUse:
    names = ("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens")
    return TokenUse(*(count(usage, name) for name in names))


def _home(env: Mapping[str, str]) -> Path:
    return Path(env.get("CODEX_HOME") or Path(env.get("HOME", ""), ".codex"))


def _configured_model(env: Mapping[str, str]) -> str | None:
    # A config that cannot be read is Codex's to complain about.
    with suppress(OSError, ValueError):
        model = tomllib.loads((_home(env) / "config.toml").read_text(encoding="utf-8-sig")).get("model")
        return model if isinstance(model, str) else None
    return None


def _kind(message: str, code: object) -> FailureKind:
    if status := _STATUS.match(message):
        return http_failure(int(status[1]))
    match parse_json(message):
        case {"error": {"code": str(api_code)}}:
            code = api_code
    # The sentence comes first, as an empty account has the code of a usage limit.
    kinds = [kind for kind, opening in _OPENINGS.items() if re.match(opening, message.replace("’", "'"))]
    kinds += [kind for kind, codes in _CODES.items() if re.fullmatch(codes, str(code))]
    return kinds[0] if kinds else "error"


def _reset_time(message: str) -> datetime | None:
    # Local time, cut to the minute, and without a date if it is today's.
    if reset := _RESET.search(message):
        day = f"{reset['day']} {reset['year']}" if reset["day"] else f"{date.today():%b %d %Y}"
        with suppress(ValueError, OverflowError):
            return datetime.strptime(f"{day} {reset['time']}", "%b %d %Y %I:%M %p").astimezone() + timedelta(minutes=1)
    return None
