"""What a run tells its listeners: the terminal, the log, a multiplexer or your own code.

The `job` of an event names the fleet's job that it is about, and is None outside a fleet.
"""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Literal, NamedTuple

import gtd

if TYPE_CHECKING:
    from gtd_drivers.loop.gates.gate import Gate

Reason = Literal[
    "complete",  # The process has ended.
    "idle",  # Nothing was owed.
    "paused",  # The caller left between two beats.
    "gate",
    "stalled",
    "limit",
    "refused",  # A rule forbids the landing, and no agent may put that right.
    "config-changed",
    "error",
    "interrupted",
]

_FINE: frozenset[Reason] = frozenset({"complete", "idle", "paused"})
_BLOCKED: frozenset[Reason] = frozenset({"gate", "stalled", "limit", "refused", "config-changed"})


class Outcome(NamedTuple):
    """How a run ended, and its last event; `cost` and `turns` are those of the whole process."""

    reason: Reason
    message: str
    state: str | None = None
    actor: str | None = None
    cost: Decimal | None = None
    turns: int = 0
    branch: str | None = None
    tip: str | None = None
    """The commit that holds the work so far. In the review window, HEAD does not."""
    gate: "Gate | None" = None
    """The gate at which the process waits for a person, if it does."""
    estimated: bool = False
    """Whether some of the cost was worked out from tokens."""
    job: str | None = None

    @property
    def outcome(self) -> Reason:
        """The reason, under the name that it has in the event's JSON."""
        return self.reason

    @property
    def blocked(self) -> bool:
        """Whether the process goes on once a person has acted."""
        return self.reason in _BLOCKED

    def exit_code(self, *, headless: bool = False) -> int:
        """Return the status that a command exits with."""
        if headless and self.blocked:
            return 2
        return 0 if self.reason in _FINE or self.reason == "gate" else 1


class Answer(NamedTuple):
    """An answer that the run gave in a person's place."""

    question: str
    answer: str


class RunStart(NamedTuple):
    """A run has begun; only `worktree` is known of one that ends before it has read its config."""

    worktree: str
    state: str | None = None
    cost: Decimal | None = None
    turns: int = 0
    agent: str | None = None
    permissions: str | None = None
    permissions_origin: str | None = None
    max_cost: Decimal | None = None
    max_turns: int | None = None
    log: str | None = None
    test_command: str | None = None
    estimated: bool = False
    job: str | None = None


class BeatStart(NamedTuple):
    """The loop takes up a beat; `cost` and `turns` are the process's so far."""

    kind: str
    state: str
    label: str | None
    package: gtd.Package | None
    cost: Decimal | None
    turns: int
    answers: tuple[Answer, ...] = ()
    job: str | None = None


class AgentStart(NamedTuple):
    """The agent is handed a prompt; `mend` counts the times that it was asked to put this turn right."""

    state: str
    model: str | None
    session: str
    resume: bool
    mend: int
    job: str | None = None


class Said(NamedTuple):
    """A piece of the agent's own words."""

    text: str
    job: str | None = None


class ToolStarted(NamedTuple):
    """The agent uses a tool; `detail` is the command or path, if there is one."""

    id: str
    name: str
    detail: str = ""
    writes: tuple[str, ...] = ()
    """The files that the tool is known to write."""
    job: str | None = None


class ToolEnded(NamedTuple):
    """The use of a tool that began under the same `id` is over."""

    id: str
    name: str
    failed: bool = False
    job: str | None = None


class AgentEnd(NamedTuple):
    """The agent has stopped, having spent this much since its start; `failure` is None if all went well."""

    state: str
    cost: Decimal | None
    tokens: gtd.Tokens | None
    model: str | None
    failure: str | None
    estimated: bool = False
    """Whether the cost was worked out from the tokens, as the agent reported none."""
    job: str | None = None


class Retry(NamedTuple):
    """The agent is asked again in `wait` seconds: after an API failure, or to mend what kept its turn from landing."""

    reason: str
    message: str
    attempt: int
    wait: float
    job: str | None = None


class Landed(NamedTuple):
    """The process has left `state` for `target`; `sketch` says that the changes are the ones that start it."""

    state: str
    target: str
    outcome: str
    subject: str | None
    changes: tuple[gtd.Change, ...]
    sketch: bool = False
    cost: Decimal | None = None
    tokens: gtd.Tokens | None = None
    model: str | None = None
    notes: str = ""
    """What the landing's script and hooks had to add."""
    commit: str | None = None
    """The tip after the landing."""
    green: bool | None = None
    """Whether the tests passed, if this landing records a run of them."""
    job: str | None = None


class Waiting(NamedTuple):
    """The run stays at a gate until a person acts on it."""

    state: str
    message: str
    branch: str | None
    tip: str
    gate: "Gate"
    job: str | None = None


class Blocked(NamedTuple):
    """The run ends because a person has to act."""

    reason: Reason
    state: str | None
    message: str
    job: str | None = None


class Error(NamedTuple):
    """The run ends because something failed."""

    state: str | None
    message: str
    job: str | None = None


class Notice(NamedTuple):
    """Something that a person should know, though the run goes on."""

    message: str
    job: str | None = None


# Each kind of event goes by the name of its JSON type too.
MessageUpdate = Said
ToolExecutionStart = ToolStarted
ToolExecutionEnd = ToolEnded
RunEnd = Outcome

Event = (
    RunStart
    | BeatStart
    | AgentStart
    | Said
    | ToolStarted
    | ToolEnded
    | AgentEnd
    | Retry
    | Notice
    | Landed
    | Waiting
    | Blocked
    | Error
    | Outcome
)
Listener = Callable[[Event], object]
"""A function, or an `async def` one."""

TYPES: dict[type, str] = {
    RunStart: "run_start",
    BeatStart: "beat_start",
    AgentStart: "agent_start",
    Said: "message_update",
    ToolStarted: "tool_execution_start",
    ToolEnded: "tool_execution_end",
    AgentEnd: "agent_end",
    Retry: "retry",
    Notice: "notice",
    Landed: "landed",
    Waiting: "waiting",
    Blocked: "blocked",
    Error: "error",
    Outcome: "run_end",
}
"""The name that each kind of event goes by in JSON."""


def to_json(event: Event, **more: object) -> str:
    """Return an event as one line of JSON, with its type, the present time and any more fields."""
    time = datetime.now(UTC).isoformat(timespec="milliseconds")
    return json.dumps({"type": TYPES[type(event)], "time": time, **more, **fields(event)}, separators=(",", ":"))


def fields(event: Event) -> dict[str, object]:
    """Return an event's fields as values that JSON can hold."""
    renamed = {"reason": "outcome"} if isinstance(event, Outcome) else {}
    left_out = ("gate",) if event.job else ("gate", "job")
    return {renamed.get(name, name): plain(value) for name, value in event._asdict().items() if name not in left_out}


def plain(value: object) -> object:
    """Return a value with its records as objects and its decimals as numbers."""
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    return float(value) if isinstance(value, Decimal) else value
