"""One call of a client as its adapter sees it: the request, how to start it, and what its output says."""

import json
from abc import ABC, abstractmethod
from collections.abc import AsyncIterable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from types import MappingProxyType
from typing import ClassVar, NamedTuple

import gtd
from gtd_drivers.agents.clients.failures import exit_failure
from gtd_drivers.agents.clients.tools import ToolUses
from gtd_drivers.agents.prices import Prices
from gtd_drivers.agents.protocol import Activity, Failure, Task
from gtd_drivers.agents.sessions import Conversation
from gtd_drivers.agents.usage import own_usage


class ClientRequest(NamedTuple):
    """A task in the client's terms: its session (None lets it pick one), its model, and a directory for the call."""

    task: Task
    session: str | None
    resume: bool
    model: str | None
    scratch: Path
    before: Conversation = Conversation("", gtd.Usage())
    """What is known of the session at the start."""
    prices: Prices = Prices({})


class Invocation(NamedTuple):
    """How to start the client; `env` is laid over the task's, where None unsets, and `files` are written first."""

    arguments: Sequence[str]
    stdin: str
    env: Mapping[str, str | None] = MappingProxyType({})
    files: Mapping[Path, str] = MappingProxyType({})


class OutputReader(ABC):
    """What the output of one call has said so far."""

    editors: ClassVar[Sequence[str]] = ()
    """The client's names for the tools that change files."""
    shells: ClassVar[Sequence[str]] = ()
    speaks_in_pieces: ClassVar[bool] = False
    """Whether its words come as they are written, rather than one whole message at a time."""
    result_is_final: ClassVar[bool] = True
    """Whether a client that stays on after its result may be ended."""

    def __init__(self, request: ClientRequest) -> None:
        self.request = request
        self.session = request.session
        self.started = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        self.usage = gtd.Usage()
        """What the client ascribes to this call."""
        self.total: gtd.Usage | None = None
        """The running total of the session, for a client that reports one."""
        self.estimated = False
        self.answered = False
        """Whether the last thing said was a result."""
        self.failure: Failure | None = None
        self.history_rejected = False
        """Whether the request was refused as too long or malformed, which may be the fault of its history."""
        self.tools = ToolUses(request.task.worktree, self.editors, self.shells)

    @abstractmethod
    def read(self, event: object) -> Iterable[Activity]:
        """Take in one line of JSON, of any shape, and yield what it shows."""

    def is_piece(self, event: object) -> bool:
        """Whether a line of JSON holds only a piece of what the client says or thinks."""
        return False

    def stdin(self, prompt: str) -> str | AsyncIterable[bytes]:
        """Return what the client is sent."""
        return prompt

    def finish(self, output: str) -> Iterable[Activity]:
        """Take in what the client has left elsewhere once it has gone, even if it was cancelled."""
        return ()

    def follow_up(self, cut_short: bool) -> Sequence[str]:
        """Return the arguments of a second call, if one is needed, whose output tells what the first one left out."""
        return ()

    def spent(self) -> gtd.Usage:
        """Return what this call has spent so far."""
        return own_usage(self.usage, self.total, self.request.before.total)

    def conversation(self, session: str) -> Conversation:
        """Return what the next call has to know of the session."""
        return self.request.before._replace(id=session, total=self.total or self.request.before.total)

    def close(self, status: int, output: str, errors: str) -> Failure | None:
        """Judge the call, given its exit status and the ends of its stdout and stderr."""
        if self.failure or (self.answered and status == 0):
            return self.failure
        return exit_failure(status, errors or output, "" if self.answered else "gave no result and ")


class SessionRecord:
    """The file of JSON lines that a client keeps of a session, found by a pattern and read while it grows."""

    def __init__(self, folder: Path, pattern: str, since: str) -> None:
        self._folder, self._pattern, self._since = folder, pattern, since
        self._path: Path | None = None
        self._offset = 0

    def news(self) -> Iterator[Mapping[str, object]]:
        """Yield this call's entries that have not been read yet; a record that cannot be read has none."""
        with suppress(OSError, ValueError):
            self._path = self._path or max(self._folder.glob(self._pattern))
            with self._path.open("rb") as file:
                file.seek(self._offset)
                while (line := file.readline()).endswith(b"\n"):
                    self._offset += len(line)
                    if isinstance(entry := parse_json(line), dict) and str(entry.get("timestamp", "")) >= self._since:
                        yield entry


def shell_time_limit(task: Task, *variables: str) -> dict[str, str]:
    """Return the variables that give a client's shell tool as many milliseconds as the test suite gets."""
    # A longer time would overflow a JavaScript timer, which then fires at once.
    milliseconds = round(min((task.script_timeout or 0) * 1000, 2**31 - 1_000_000))
    return {name: str(milliseconds) for name in variables if milliseconds > _number(task.env.get(name, ""))}


def _number(text: str) -> int:
    return int(text) if text.isdecimal() else 0


def parse_json(text: str | bytes) -> object:
    """Return the value of a JSON text, with exact fractions, or None if it is something else."""
    with suppress(ValueError, RecursionError, ArithmeticError):
        return json.loads(text, parse_float=Decimal)
    return None
