"""A checked, flat workflow: nested machines are expanded and every target is a qualified state name."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from gtd.workflow.patterns import CLEAN

Kind = Literal["script", "prompt", "message", "commit"]
Flag = Literal[
    "entry",
    "reviewWindow",
    "reviewBase",
    "requireProgress",
    "answerGate",
    "requireRevert",
    "forbidCodeChange",
    "requireFollowUp",
    "completeGuide",
    "helpGate",
    "fix",
    "keepTests",
    "sketching",
    "ignoresNotes",
]

HUMAN = "human"

# What content, commands and conditions see as `it`.
IT_KEYS = (
    *("vars", "state", "actor", "stateDir", "steering", "file", "edges", "configFiles", "showCommands"),
    *("startCommit", "reviewBase", "windowBase", "retainedBase", "currentCommit", "previousCommit", "lastVisit"),
    *("read", "exists", "changed", "written", "justWrote", "pendingCode", "openQuestions"),
    *("queue", "package", "packagesIn", "guideDraft", "reviewHasComment", "changedSinceReview", "hasUnheardNote"),
    *("checks", "command", "hasRun", "tested", "redAtStart", "hasEvidence", "evidence", "removedTests"),
    *("removesTests", "processCost", "processCostByModel"),
)


class Edge(NamedTuple):
    """A way out of a state. In a `Workflow` the pattern is a template; in results it is rendered."""

    pattern: str
    target: str
    describe: str | None = None
    action: str | None = None

    @property
    def needs_no_change(self) -> bool:
        return self.pattern.strip() == CLEAN


class RetryCap(NamedTuple):
    """A cap on how often a state is entered."""

    max: int
    otherwise: str
    per: Literal["process", "machine"] = "process"


class Shortcut(NamedTuple):
    """Where a turn that aims at a state goes in its place, if the condition holds at that landing."""

    condition: str
    target: str


class State(NamedTuple):
    """One state; `content`, `model`, `file`, `review_base`, `drains` and `command` are templates."""

    name: str
    kind: Kind
    content: str
    actor: str | None = None
    edges: tuple[Edge, ...] = ()
    retry: RetryCap | None = None
    label: str | None = None
    model: str | None = None
    file: str | None = None
    mode: str | None = None
    flags: frozenset[Flag] = frozenset()
    review_base: str | None = None
    """The template form of `reviewBase`; `reviewBase: true` is the flag."""
    drains: str | None = None
    """The queue that every visit makes shorter, which is what ends a loop through this state."""
    instead: tuple[Shortcut, ...] = ()
    guard_conditions: Mapping[Flag, str] = {}
    """For a guard that does not always hold, when it does."""
    command: str | None = None
    """What a `run` state runs."""

    @property
    def targets(self) -> list[str]:
        """The states that its edges, its shortcuts and its cap lead to."""
        redirects = [shortcut.target for shortcut in self.instead] + ([self.retry.otherwise] if self.retry else [])
        return [edge.target for edge in self.edges] + redirects

    @property
    def is_review(self) -> bool:
        """Whether a person signs off here by ticking boxes."""
        return "reviewWindow" in self.flags and self.mode == "review"

    @property
    def asks_questions(self) -> bool:
        return "answerGate" in self.flags and self.mode == "qa"

    @property
    def scope(self) -> str:
        """The dotted path of the machine instance that owns the state; empty for the root."""
        return self.name.rpartition(".")[0]


class Group(NamedTuple):
    """An instance of a machine, other than the root; `states` are its own, not its children's."""

    name: str
    machine: str
    states: tuple[str, ...]
    parent: str | None
    depth: int
    model: str | None


class Mode(NamedTuple):
    """The commands for a kind of steering file, as templates."""

    format: str | None
    validate: str | None
    builtin: bool
    """Whether `validate` is gtd's own check of the format that has the mode's name."""


class Workflow(NamedTuple):
    """What the config cascade amounts to: `vars` and `modes` have the top-level keys laid over them."""

    initial: str
    states: Mapping[str, State]
    groups: tuple[Group, ...]
    actors: frozenset[str]
    vars: Mapping[str, str]
    modes: Mapping[str, Mode]
    partials: Mapping[str, str]
    state_dir: str
    steering: Mapping[str, str] = {}
    """Templates for the paths of the steering files, by their role."""
    tests: Mapping[str, str] = {}
    """Templates for the test `command`, and for the globs of the test `files`."""


class Setting(NamedTuple):
    """A value under `loop:` as it was typed, with the file and line to name in an error."""

    value: "str | tuple[Setting, ...] | Mapping[str, Setting] | None"
    origin: str


class Config(NamedTuple):
    """The merged config of one directory."""

    workflow: Workflow
    loop: Mapping[str, Setting]
    files: tuple[Path, ...]
    """Every file that has a say or would have if it existed: config files, and the content files they name."""
