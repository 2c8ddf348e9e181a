"""What the engine answers. The command, the drivers, the editor and the web page all present these."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from gtd.core.undone import Undo
from gtd.core.usage import total_cost
from gtd.core.values import Change, Evidence, Note, Package, Run, Turn, Usage
from gtd.errors import Refusal
from gtd.workflow.model import Edge, Kind, Workflow
from gtd.workflow.patterns import fits_any, lies_in

Ending = Literal["squashed", "abandoned", "rewound", "undone"]


class Position(NamedTuple):
    """Where a repository rests, with the state's templates rendered."""

    state: str
    kind: Kind
    actor: str
    label: str | None
    model: str | None
    memory: str | None
    file: str | None
    mode: str | None
    edges: tuple[Edge, ...]
    changes: tuple[Change, ...]
    vars: Mapping[str, str]
    state_dir: str
    turns: tuple[Turn, ...]
    """The process so far, oldest first; empty when none is under way."""
    agent_turns: int
    usage: tuple[Usage, ...]
    """What the process has spent by model, dearest first."""
    interrupted: bool
    """Whether ordinary commits lie on top of the process."""
    tip: str
    """The commit that pending changes are measured against."""
    head: str
    """Where HEAD is: the tip, unless the review window is open."""
    branch: str | None
    """The full name of the ref that a landing moves; None if that is a detached HEAD."""
    base: str
    """The commit below the first turn."""
    start: str
    """The commit from which the process's whole change is reviewed."""
    steering: tuple[str, ...]
    """The files and folders that are gtd's own, and no code."""
    test_files: tuple[str, ...]
    """Globs for the tests, and for what decides which of them run."""
    package: Package | None
    notes: tuple[Note, ...]
    """All that a person has said in the middle of this process, oldest first."""

    def is_steering(self, path: str) -> bool:
        return lies_in(self.steering, path)

    def is_test(self, path: str) -> bool:
        return fits_any(self.test_files, path)

    @property
    def cost(self) -> Decimal | None:
        """What the process has cost so far, or None if no turn says."""
        return total_cost(self.usage)


class Session(NamedTuple):
    """The conversation that a prompt belongs to; `resume` is a hint that it has begun."""

    id: str
    resume: bool


class Beat(NamedTuple):
    """The next thing to do: `kind` says what to do with `content`."""

    kind: Literal["capture", "message", "script", "prompt", "stalled"]
    content: str
    position: Position
    log: str
    session: Session | None = None
    validate: str | None = None
    """The script to run after the turn; when it fails, its output asks the agent for a mend."""
    validate_command: str | None = None
    """The command at the heart of that script, for an agent that checks its own file."""


class Status(NamedTuple):
    """What a landing would do now."""

    position: Position
    patterns: tuple[str | None, ...]
    """For each pending change, the first pattern that it fits."""
    next: Edge | None
    """The declared edge that the changes match."""
    target: str | None
    """Where a landing would lead once caps apply; None if it is refused or has nothing to do."""
    redirect: str | None
    """The state that a used-up retry cap or a shortcut leads to, in place of the declared one."""
    refusal: Refusal | None
    retries_left: int | None
    evidence: Evidence | None = None
    """What gtd has established about the tests, at a review."""


class Scripts(NamedTuple):
    """Bash for a driver to run in the worktree: `required` and then `optional`, or `combined` for both."""

    required: str
    optional: str
    combined: str


class Landing(NamedTuple):
    """A landing that is decided and has yet to be run."""

    outcome: Literal["turn", "attempt", "squash", "rewind", "nothing"]
    target: str
    subject: str | None
    usage: Usage
    settled: bool
    """Whether a driver should stop after running it."""
    scripts: Scripts
    position: Position
    """Where the repository rested when this was decided: the state being left, and the pending changes."""
    run: Run | None = None
    """The run of the tests that this landing records."""


class Entry(NamedTuple):
    """A turn that starts a process at `state`, or that takes an interrupted one up again there."""

    state: str
    subject: str
    scripts: Scripts


class Abandonment(NamedTuple):
    """The end of the process that rested at `source`, if there is one; `head` is where HEAD is rewound to."""

    state: str
    source: str | None
    head: str | None
    scripts: Scripts


class Restoration(NamedTuple):
    """A move of HEAD from the commit `source` back to the retained tip `target`, which rests at `state`."""

    state: str
    source: str
    target: str
    scripts: Scripts


class Undoing(NamedTuple):
    """The taking back of the `dropped` turns, after which a process that rested at `source` rests at `state`."""

    state: str
    source: str
    dropped: tuple[Turn, ...]
    scripts: Scripts


class Forgetting(NamedTuple):
    """The dropping of the retained turns up to each of `tips`: a process, and what was undone in it."""

    tips: tuple[str, ...]
    scripts: Scripts


class Validation(NamedTuple):
    """The script that formats and checks the state's file; empty if there is nothing to check."""

    state: str
    file: str | None
    mode: str | None
    script: str


class LoggedTurn(NamedTuple):
    """A turn with the files that it changed."""

    turn: Turn
    changes: tuple[Change, ...]


class FileStat(NamedTuple):
    """How many lines a file gained and lost; None for a binary file."""

    path: str
    added: int | None
    removed: int | None


class TurnDetails(NamedTuple):
    """All that is known of one turn, or of a squash."""

    turn: Turn
    changes: tuple[Change, ...]
    diffstat: tuple[FileStat, ...]
    transcript: tuple[Mapping[str, Any], ...] | None
    """The prompts, words and tool uses as JSON events; None if this machine has none."""


class Log(NamedTuple):
    """The process under way, or else the last retained one, oldest turn first."""

    under_way: bool
    turns: tuple[LoggedTurn, ...]
    usage: tuple[Usage, ...]
    """Totals by model, dearest first; for a squashed process they include the landing that squashed it."""
    agent_turns: int = 0
    tip: str = ""
    undos: tuple[Undo, ...] = ()
    ending: Ending | None = None
    squash: LoggedTurn | None = None
    unlanded: Usage | None = None
    """What a driver has spent since the last landing, which `usage` does not hold yet."""
    notes: tuple[Note, ...] = ()
    """The notes that came too late for any turn."""

    @property
    def cost(self) -> Decimal | None:
        """What the process cost, or None if no turn says."""
        return total_cost(self.usage)


class Chart(NamedTuple):
    """A workflow with what depends on vars alone rendered, by state name."""

    workflow: Workflow
    vars: Mapping[str, str]
    state_dir: str
    files: Mapping[str, str]
    edges: Mapping[str, tuple[Edge, ...]]
    roles: Mapping[str, str]
    """The path of each steering file or folder that the workflow declares, by its role."""
    steering: tuple[str, ...]
    """`state_dir`, and those of the declared paths that lie outside it."""
    test_command: str | None
    test_files: tuple[str, ...]
