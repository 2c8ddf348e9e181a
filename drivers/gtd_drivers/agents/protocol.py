"""What the loop asks of an agent, and what it gets back."""

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

import gtd
from gtd_drivers.events import Notice, Said, ToolEnded, ToolStarted
from gtd_drivers.system.children import GRACE_SECONDS, Sink

Permissions = Literal["edit", "full"]
FailureKind = Literal[
    "transient",  # Worth trying again after a pause.
    "usage-limit",  # Worth trying again at `resets_at`, if that is known.
    "auth",
    "billing",
    "model",
    "budget",  # The agent stopped itself at the task's budget.
    "crashed",  # It did not start, died, or gave no result.
    "error",  # Any other failure that it reported.
]


class Spent(NamedTuple):
    """All that this run has spent so far; the last one reported is what a cancelled run is charged."""

    usage: gtd.Usage
    estimated: bool = False


Activity = Said | ToolStarted | ToolEnded | Notice | Spent


def _ignore(_: object) -> None:
    pass


class Task(NamedTuple):
    """One prompt to work on, and the terms of that work."""

    prompt: str
    session: gtd.Session
    worktree: Path
    git_dir: Path
    env: Mapping[str, str]
    """The whole environment for a child process."""
    state: str = ""
    model: str | None = None
    """The tier `smart` or `base`, or a model's name."""
    memory: str | None = None
    permissions: Permissions = "edit"
    test_command: str | None = None
    steering: tuple[str, ...] = ()
    """The steering directories and files, relative to the worktree, which `edit` allows the agent to delete."""
    budget: Decimal | None = None
    """The dollars that are left."""
    report: Callable[[Activity], object] = _ignore
    log: Sink = _ignore
    """Takes the agent's raw output."""
    grace: float = GRACE_SECONDS
    """Seconds that a child process gets at each stage of being ended."""
    script_timeout: float | None = None
    """Seconds that the test suite may take, and so any command that the agent runs."""
    cold_prompt: str | None = None
    """What a new conversation is told in place of `prompt`, which may be only a complaint about earlier work."""


class Failure(NamedTuple):
    """Why a turn must not land."""

    kind: FailureKind
    message: str
    resets_at: datetime | None = None


class Result(NamedTuple):
    """How a run ended: `usage` is its own, never a running total, and counts even if it failed."""

    usage: gtd.Usage = gtd.Usage()
    failure: Failure | None = None
    edit_denied: bool = False
    """Whether the agent was refused a change, so that an unchanged tree is not its answer."""
    denied: tuple[str, ...] = ()
    """The files that it was refused, as far as they are known."""
    estimated: bool = False
    """Whether the cost was worked out from tokens and list prices, rather than reported by the agent."""


class Agent(Protocol):
    """Anything that can work on a prompt; timeouts, retries and mends are the loop's concern."""

    async def run(self, task: Task) -> Result:
        """Work in `task.worktree` until done, and stop at once when cancelled."""


def name_of(agent: Agent) -> str:
    """Return what a run calls an agent: its `name` if it has one, else that of its class."""
    return getattr(agent, "name", type(agent).__name__.lower())


def notices(agent: Agent, env: Mapping[str, str]) -> Iterable[str]:
    """Return what a person should know before an agent starts, from its `notices(env)` if it has that method."""
    return tuple(agent.notices(env)) if hasattr(agent, "notices") else ()
