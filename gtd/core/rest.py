"""A workflow at rest in a repository: the one value that every decision starts from."""

from collections.abc import Sequence
from functools import cached_property

from gtd.core.chart import render_setting
from gtd.core.history import Process
from gtd.core.results import Chart
from gtd.core.snapshot import Reader, Snapshot
from gtd.core.usage import by_model
from gtd.core.values import Change, Turn, Usage
from gtd.errors import Refusal
from gtd.text import decode
from gtd.workflow.model import Edge, State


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

    def diff(self, before: str, after: str) -> tuple[Change, ...]:
        return () if before == after else self.reader.diffs([(before, after)])[0]

    def in_state_dir(self, path: str) -> bool:
        return path.startswith(f"{self.chart.state_dir}/")

    def code(self, changes: Sequence[Change], file: str | None) -> list[str]:
        """Return the changed paths that are neither gtd's plumbing nor the given steering file."""
        return [path for _, path in changes if path != file and not self.in_state_dir(path)]

    def plumbing(self, changes: Sequence[Change]) -> tuple[str, ...]:
        """Return the paths that these changes add under the state directory, which do not outlive a process."""
        return tuple(path for status, path in changes if status == "A" and self.in_state_dir(path))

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

    def usage(self, *more: Usage) -> tuple[Usage, ...]:
        return by_model([*(turn.usage for turn in self.process.turns), *more])

    def render_setting(self, source: str, state: State) -> str:
        return render_setting(source, self.chart.vars, state.name, self.workflow.partials)
