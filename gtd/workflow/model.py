"""A checked, flat workflow: nested machines are expanded and every target is a qualified state name."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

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
]

HUMAN = "human"


class Edge(NamedTuple):
    """A way out of a state. In a `Workflow` the pattern is a template; in results it is rendered."""

    pattern: str
    target: str
    describe: str | None = None
    action: str | None = None


class RetryCap(NamedTuple):
    """A cap on how often a state is entered."""

    max: int
    otherwise: str
    per: Literal["process", "machine"] = "process"


class State(NamedTuple):
    """One state; `content`, `model`, `file`, `review_base` and `drains` are templates."""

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
