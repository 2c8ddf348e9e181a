"""A workflow at rest in a repository: the one value that every decision starts from."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

from gtd.core import records
from gtd.core.chart import render_setting
from gtd.core.history import Process
from gtd.core.results import Chart
from gtd.core.snapshot import Reader, Snapshot
from gtd.core.usage import by_model
from gtd.core.values import Change, Note, Turn, Usage
from gtd.errors import Refusal
from gtd.text import added_lines, decode
from gtd.workflow.model import Edge, Flag, Kind, State
from gtd.workflow.patterns import lies_in


class Surroundings(NamedTuple):
    """What a decision needs to know and the repository does not say."""

    config_files: Sequence[str]
    python: str
    """The interpreter with which scripts start the suite runner."""
    authored: Collection[str] = ()
    """The paths that the agent alone has written in this turn."""


class Rest:
    """Where a process rests. It asks `reader` only for what a decision needs, and keeps what follows from that."""

    def __init__(self, chart: Chart, process: Process, reader: Reader, surroundings: Surroundings) -> None:
        self.chart = chart
        self.workflow = chart.workflow
        self.process = process
        self.head = reader.head
        self.reader = reader
        self.config_files, self.python, self._authored = surroundings

    @cached_property
    def snapshot(self) -> Snapshot:
        """Git is at work on this from the start, so whatever is done before asking for it costs no time."""
        return self.reader.snapshot()

    @property
    def pending(self) -> tuple[Change, ...]:
        """All that a landing would commit."""
        return self.snapshot.worktree.changes

    @cached_property
    def changes(self) -> tuple[Change, ...]:
        """The pending changes that choose an edge, which a note does only at a review."""
        if not self.written_note or "reviewWindow" in self.state.flags:
            return self.pending
        return tuple(change for change in self.pending if change.path != self.chart.roles["notes"])

    @cached_property
    def written_note(self) -> str:
        """The text that was added to the notes file in the middle of the process."""
        path = self.chart.roles.get("notes")
        if not (path and self.under_way and self.writes(path)):
            return ""
        if "sketching" in self.state.flags or path in self._authored:
            return ""
        # The base counts too, since a script puts a file that the project tracks back as it was there.
        known = (self.read_committed(commit, path) or "" for commit in (self.head.tip, self.process.base.id))
        return added_lines(self.read(path) or "", *known)

    @cached_property
    def inbox(self) -> Sequence[Note]:
        return self.reader.inbox()

    @cached_property
    def receipt(self) -> records.Receipt | None:
        """What the suite runner has reported from this very rest."""
        found = records.Receipt.parse(self.reader.receipt() or b"") if self.state.kind == "script" else None
        return found if found and found.tip == self.head.tip else None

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
    def review_turns(self) -> tuple[Turn, ...]:
        """The turns into a `reviewBase` state, oldest first."""
        return tuple(turn for turn in self.process.turns if self.has_flag(turn.target, "reviewBase"))

    @property
    def review_turn(self) -> Turn | None:
        return self.review_turns[-1] if self.review_turns else None

    @property
    def last_verdict(self) -> str:
        """The newest turn into a `reviewBase` state, or else the start."""
        return self.review_turn.commit.id if self.review_turn else self.process.start

    @cached_property
    def review_base(self) -> str:
        """Where the review window starts. It stays put when a note passes the review with nobody looking."""
        for turn in reversed(self.review_turns):
            if not self.has_flag(turn.source, "completeGuide") or self.diff(turn.commit.parents[0], turn.commit.id):
                return turn.commit.id
        return self.process.start

    def diff(self, before: str, after: str) -> tuple[Change, ...]:
        return () if before == after else self.reader.diffs([(before, after)])[0]

    def has_flag(self, state: str, flag: Flag) -> bool:
        """Whether a state that history names has a flag; the workflow may have lost the state since."""
        return state in self.workflow.states and flag in self.workflow.states[state].flags

    def kind_of(self, state: str) -> Kind | None:
        return self.workflow.states[state].kind if state in self.workflow.states else None

    def in_state_dir(self, path: str) -> bool:
        return path.startswith(f"{self.chart.state_dir}/")

    def is_steering(self, path: str) -> bool:
        return lies_in(self.chart.steering, path)

    def code(self, changes: Sequence[Change], file: str | None) -> list[str]:
        """Return the changed paths that are neither declared to steer nor the given steering file."""
        return [path for _, path in changes if path != file and not self.is_steering(path)]

    def plumbing(self, changes: Sequence[Change]) -> tuple[str, ...]:
        """Return the steering files that these changes add, which do not outlive a process."""
        return tuple(path for status, path in changes if status == "A" and self.is_steering(path))

    def deletes(self, path: str | None) -> bool:
        return ("D", path) in self.pending

    def writes(self, path: str | None) -> bool:
        return ("A", path) in self.pending or ("M", path) in self.pending

    def exists(self, path: str) -> bool:
        """Whether a landing would record a file there, whatever it holds."""
        if self.reader.is_link(path) or self.reader.file(path) is not None:
            return True
        return not self.deletes(path) and self.reader.committed(self.head.tip, path) is not None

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
        return by_model([*self.process.spent, *more])

    def render_setting(self, source: str, state: State) -> str:
        return render_setting(source, self.chart.vars, state.name, self.workflow.partials)
