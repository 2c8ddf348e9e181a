"""A workflow at rest in a repository: the one value that every decision starts from."""

import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from gtd.core.chart import render_setting
from gtd.core.history import Process
from gtd.core.results import Chart
from gtd.core.snapshot import Reader, Snapshot
from gtd.core.usage import by_model, format_cost, total_cost
from gtd.core.values import Change, Turn, Usage
from gtd.errors import Refusal, RepositoryError
from gtd.text import decode
from gtd.workflow.model import Edge, State
from gtd.workflow.templates import render


class Round(NamedTuple):
    """What a person did in a review: `before` is the commit that they looked at."""

    before: str
    file: str | None
    changes: tuple[Change, ...]


class Rest:
    """Where a process rests, with what follows from that worked out on first use."""

    def __init__(self, chart: Chart, process: Process, reader: Reader, config_files: Sequence[str]) -> None:
        self.chart = chart
        self.workflow = chart.workflow
        self.process = process
        self.head = reader.head
        self.reader = reader
        self.config_files = config_files

    @cached_property
    def snapshot(self) -> Snapshot:
        """Git is at work on this from the start, so whatever is done before asking for it costs no time."""
        return self.reader.snapshot()

    @property
    def changes(self) -> tuple[Change, ...]:
        return self.snapshot.worktree.changes

    @cached_property
    def hidden(self) -> tuple[str, ...]:
        """The steering files that an agent or a script is about to need, and that a sparse checkout hides."""
        paths = self.reader.hidden(self.chart.state_dir) if self.state.kind != "message" else ()
        return tuple(path for path in paths if not any(f"{at}/".startswith(f"{path}/") for _, at in self.changes))

    @cached_property
    def state(self) -> State:
        if state := self.workflow.states.get(self.process.state):
            return state
        raise Refusal(
            "unknown-state",
            f'the process rests at "{self.process.state}", which this workflow does not have',
            "Go back to the workflow that it began with, or end it with `gtd abandon`, which keeps its work.",
        )

    @property
    def under_way(self) -> bool:
        return self.process.state != self.workflow.initial

    @property
    def edges(self) -> tuple[Edge, ...]:
        return self.chart.edges[self.state.name]

    @property
    def file(self) -> str | None:
        return self.chart.files.get(self.state.name)

    @property
    def sketch_file(self) -> str | None:
        """The file of the initial state, which is the person's own."""
        return self.chart.files.get(self.workflow.initial)

    @cached_property
    def review_turn(self) -> Turn | None:
        """The newest turn into a `reviewBase` state."""
        anchors = {name for name, state in self.workflow.states.items() if "reviewBase" in state.flags}
        return next((turn for turn in reversed(self.process.turns) if turn.target in anchors), None)

    @property
    def review_base(self) -> str:
        return self.review_turn.commit.id if self.review_turn else self.process.start

    @cached_property
    def last_round(self) -> Round | None:
        if not (turn := self.review_turn):
            return None
        before = turn.commit.parents[0]
        file = self.chart.files.get(turn.source) or self.chart.files.get(turn.target)
        return Round(before, file, self.diff(before, turn.commit.id))

    def diff(self, before: str, after: str) -> tuple[Change, ...]:
        return () if before == after else self.reader.diffs([(before, after)])[0]

    def in_state_dir(self, path: str) -> bool:
        return path.startswith(f"{self.chart.state_dir}/")

    def code(self, changes: Sequence[Change], file: str | None) -> list[str]:
        """Return the changed paths that are neither gtd's plumbing nor the given steering file."""
        return [path for _, path in changes if path != file and not self.in_state_dir(path)]

    def deletes(self, path: str | None) -> bool:
        return ("D", path) in self.changes

    def read(self, path: str) -> str | None:
        """Return a file's text as a landing would record it."""
        data = self.reader.file(path)
        if data is None and not self.deletes(path):
            # A sparse checkout hides files without deleting them.
            return self.read_committed(self.head.tip, path)
        return None if data is None else decode(data, path)

    def read_committed(self, commit: str, path: str) -> str | None:
        data = self.reader.committed(commit, path)
        return None if data is None else decode(data, path)

    def has_comment(self, review: Round, read: Callable[[str], str | None]) -> bool:
        """Whether a reviewer asked for anything, given how to read the files as they left them."""
        paths = {path for _, path in review.changes}
        if self.code(review.changes, review.file) or self.sketch_file in paths - {review.file}:
            return True
        if review.file is None or review.file not in paths or (after := read(review.file)) is None:
            return False
        from gtd.steering.review import reworded

        return reworded(self.read_committed(review.before, review.file) or "", after)

    def usage(self, *more: Usage) -> tuple[Usage, ...]:
        return by_model([*(turn.usage for turn in self.process.turns), *more])

    def render(self, source: str, state: State | None = None, **overrides: object) -> str:
        """Render a template of the resting state, or of another that a landing passes through."""
        state = state or self.state
        names = _Names(self._names(state), overrides)
        return render(source, names, where=f'state "{state.name}"', partials=self.workflow.partials)

    def render_setting(self, source: str, state: State) -> str:
        return render_setting(source, self.chart.vars, state.name, self.workflow.partials)

    def _require(self, path: str) -> str:
        """Return a file's text for a template."""
        if (text := self.read(posixpath.normpath(path))) is None:
            raise RepositoryError(f"there is no file {path} to read")
        return text

    def _names(self, state: State) -> dict[str, Callable[[], object]]:
        process = self.process
        return {
            "vars": lambda: self.chart.vars,
            "state": lambda: state.name,
            "actor": lambda: state.actor or self.state.actor,
            "stateDir": lambda: self.chart.state_dir,
            "file": lambda: self.chart.files.get(state.name, ""),
            "edges": lambda: [_edge_names(edge) for edge in self.chart.edges[state.name]],
            "startCommit": lambda: process.start,
            "reviewBase": lambda: self.review_base,
            "retainedBase": lambda: process.base.id,
            "currentCommit": lambda: process.tip.id,
            "previousCommit": lambda: next(iter(process.tip.parents), process.tip.id),
            "reviewHasComment": self._last_round_has_comment,
            "processCost": lambda: cost_names(self.usage())["processCost"],
            "processCostByModel": lambda: cost_names(self.usage())["processCostByModel"],
            "configFiles": lambda: self.config_files,
            "read": lambda: self._require,
            "exists": lambda: lambda path: self.read(posixpath.normpath(path)) is not None,
            "openQuestions": lambda: self._open_questions,
        }

    def _last_round_has_comment(self) -> bool:
        if not (turn := self.review_turn) or not (review := self.last_round):
            return False
        if self.has_comment(review, lambda path: self.read_committed(turn.commit.id, path)):
            return True
        gate = self.workflow.states.get(turn.source)
        if not gate or not review.file or "reviewWindow" not in gate.flags or gate.mode != "review":
            return False
        from gtd.steering.review import unticked

        # The gate let unticked boxes pass for the sake of a comment, even if a hook then took that back.
        return bool(unticked(self.read_committed(turn.commit.id, review.file) or ""))

    def _open_questions(self, path: str) -> list[str]:
        from gtd.steering.qa import unanswered

        return [question.title for question in unanswered(self.read(posixpath.normpath(path)) or "")]


def cost_names(usage: Sequence[Usage]) -> dict[str, object]:
    """Return what templates know of costs."""
    total = total_cost(usage)
    return {
        "processCost": Decimal(format_cost(total or Decimal())),
        "processCostByModel": [
            {"model": model, "cost": Decimal(format_cost(cost))} for cost, _, model in usage if cost is not None
        ],
    }


def _edge_names(edge: Edge) -> dict[str, str]:
    return {name: value or "" for name, value in edge._asdict().items()}


class _Names(Mapping[str, object]):
    """A template's `it`, which works out only what the template asks for."""

    def __init__(self, lazy: Mapping[str, Callable[[], object]], given: Mapping[str, object]) -> None:
        self._lazy = lazy
        self._given = given

    def __getitem__(self, name: str) -> object:
        return self._given[name] if name in self._given else self._lazy[name]()

    def __iter__(self) -> Iterator[str]:
        return iter(self._lazy)

    def __len__(self) -> int:
        return len(self._lazy)
