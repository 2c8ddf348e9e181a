"""The I/O behind every command-line agent, so that an adapter only translates."""

import json
import shutil
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from types import MappingProxyType
from typing import ClassVar, NamedTuple

import gtd
from gtd_drivers.agents.clients.tools import ToolUses
from gtd_drivers.agents.protocol import Activity, Failure, Permissions, Result, Spent, Task
from gtd_drivers.agents.sessions import Conversation, SessionStore
from gtd_drivers.agents.usage import own_usage
from gtd_drivers.system.children import CannotStart, Child, Lines, Tail, run_child, tee

TIERS = ("smart", "base")


class ClientRequest(NamedTuple):
    """A task in the client's terms: its session (None lets it pick one), its model, and a directory for the call."""

    task: Task
    session: str | None
    resume: bool
    model: str | None
    scratch: Path


class Invocation(NamedTuple):
    """How to start the client; `env` is laid over the task's, and `files` are written first."""

    arguments: Sequence[str]
    stdin: str
    env: Mapping[str, str] = MappingProxyType({})
    files: Mapping[Path, str] = MappingProxyType({})


class OutputReader(ABC):
    """What the output of one call has said so far."""

    editors: ClassVar[Sequence[str]] = ()
    """The client's names for the tools that change files."""
    shells: ClassVar[Sequence[str]] = ()

    def __init__(self, request: ClientRequest) -> None:
        self.request = request
        self.session = request.session
        self.usage = gtd.Usage()
        """What the client ascribes to this call."""
        self.total: gtd.Usage | None = None
        """The running total of the session, for a client that reports one."""
        self.answered = False
        """Whether the last thing said was a result."""
        self.failure: Failure | None = None
        self.tools = ToolUses(request.task.worktree, self.editors, self.shells)

    @abstractmethod
    def read(self, event: object) -> Iterable[Activity]:
        """Take in one line of JSON, of any shape, and yield what it shows."""

    def close(self, status: int, output: str, errors: str) -> Failure | None:
        """Judge the call, given its exit status and the ends of its stdout and stderr."""
        if self.failure or (self.answered and status == 0):
            return self.failure
        return exit_failure(status, errors or output, "" if self.answered else "gave no result and ")


def exit_failure(status: int, last_words: str, lead: str = "") -> Failure:
    """Return the failure of a program that has said nothing more useful than its exit status."""
    how = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
    quoted = "\n".join(last_words.split("\n")[-10:])[-2000:]
    return Failure("crashed", f"the agent {lead}{how}" + (f":\n{quoted}" if quoted else ""))


def parse_json(text: str | bytes) -> object:
    """Return the value of a JSON text, with exact fractions, or None if it is something else."""
    with suppress(ValueError, RecursionError, ArithmeticError):
        return json.loads(text, parse_float=Decimal)
    return None


def write_files(files: Mapping[Path, str]) -> None:
    """Write texts in which a path that is not UTF-8 keeps its bytes."""
    for path, text in files.items():
        path.write_text(text, encoding="utf-8", errors="surrogateescape")


class CliAgent(ABC):
    """An agent that is a program with JSON output.

    `command` replaces the program's name, `models` its tiers, and `allow` adds commands to what `edit` permits.
    """

    name: str
    tiers: ClassVar[Mapping[str, str]] = {}
    picks_ids: ClassVar[bool] = False
    wrong_session: Sequence[str] = ()
    """What the client says on stderr when the session to resume is unknown, or the one to create exists."""

    def __init__(
        self, *, command: Sequence[str] = (), models: Mapping[str, str] | None = None, allow: Sequence[str] = ()
    ) -> None:
        self.allow = tuple(allow)
        self.command = tuple(command) or (self.name,)
        self.models = {**self.tiers, **(models or {})}

    @abstractmethod
    def call(self, request: ClientRequest) -> Invocation:
        """Translate a request into the client's arguments."""

    @abstractmethod
    def transcript(self, request: ClientRequest) -> OutputReader:
        """Return an empty reader of the client's output."""

    def installed(self, env: Mapping[str, str]) -> bool:
        program = self.command[0]
        # A relative path is one in the worktree, which is not known yet.
        return ("/" in program and program[0] != "/") or bool(shutil.which(program, path=env.get("PATH")))

    def check(self, permissions: Permissions, env: Mapping[str, str]) -> None:
        """Raise UsageError if no turn could succeed."""
        if not self.installed(env):
            raise gtd.UsageError(
                f"the agent {self.name} is not installed: {self.command[0]} was not found",
                "Install it, or choose another with --agent.",
            )

    async def run(self, task: Task) -> Result:
        store = SessionStore(task.git_dir, self.name, task.session.id)
        known = store.load()
        model = self.models.get(task.model or "", None if task.model in TIERS else task.model)
        with TemporaryDirectory(prefix="gtd-") as scratch:
            for session, resume in self._sessions(task.session, known):
                before = (known.total if known else None) if resume else gtd.Usage()
                attempt = _Attempt(self, ClientRequest(task, session, resume, model, Path(scratch)), store, before)
                result = await attempt.run()
                if not attempt.had_wrong_session():
                    break
        return result

    def _sessions(self, ours: gtd.Session, known: Conversation | None) -> list[tuple[str | None, bool]]:
        """Return the client's ids to try in order, each with whether to resume it."""
        if self.picks_ids:
            return [(known.id, True), (None, False)] if known else [(None, False)]
        session, resume = (known.id, True) if known and known.id != ours.id else ours
        # Gemini can neither create nor resume an id whose first turn failed.
        return [(session, resume), (session, not resume), (str(uuid.uuid4()), False)]


class _Attempt:
    """One call of a client; `before` is the session's running total at its start, if that is known."""

    def __init__(self, agent: CliAgent, request: ClientRequest, store: SessionStore, before: gtd.Usage | None) -> None:
        self._agent = agent
        self._request = request
        self._task = request.task
        self._store = store
        self._before = before
        self._transcript = agent.transcript(request)
        self._errors = Tail()
        self._usage = gtd.Usage()
        self._failure: Failure | None = None
        self._heard = False
        self._worked = False

    async def run(self) -> Result:
        task, transcript = self._task, self._transcript
        call = self._agent.call(self._request)
        write_files(call.files)
        argv = [*self._agent.command, *call.arguments]
        child = Child(argv, task.worktree, {**task.env, **call.env}, call.stdin, grace=task.grace)
        lines, output = Lines(self._read, start=b"{"), Tail(1024 * 1024)
        try:
            status = await run_child(
                child, tee(task.log, lines, output), tee(task.log, self._errors), lambda: transcript.answered
            )
        except CannotStart as error:
            return Result(failure=Failure("crashed", str(error)))
        finally:
            lines.flush()
        self._failure = transcript.close(status, output.text, self._errors.text)
        if self._heard or not self._failure:
            self._account()
        return Result(self._usage, self._failure, transcript.tools.edit_denied, transcript.tools.denied)

    def had_wrong_session(self) -> bool:
        # A client that has begun to work had the right session, whatever a tool then wrote to stderr.
        refused = self._failure is not None and not self._worked
        return refused and any(words in self._errors.text for words in self._agent.wrong_session)

    def _read(self, line: bytes) -> None:
        self._heard = True
        for activity in self._transcript.read(parse_json(line)):
            self._worked = True
            self._task.report(activity)
        self._account()

    def _account(self) -> None:
        # As the events come, so that a cancelled call leaves both its session and its spend behind.
        transcript = self._transcript
        usage = own_usage(transcript.usage, transcript.total, self._before)
        if usage != self._usage:
            self._usage = usage
            self._task.report(Spent(usage))
        if transcript.session:
            self._store.save(Conversation(transcript.session, transcript.total or self._before))
