"""How a run of many jobs is shown: as one stream of events, as plain lines, or as lines above a live table."""

import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager

from gtd_drivers import events
from gtd_drivers.cli.views import json_view
from gtd_drivers.cli.views.lines import Line, Narrator, harmless
from gtd_drivers.fleet.job_run import Observer
from gtd_drivers.jobs.status import JobRecord

_ACCEPTABLE = ("gate", "stalled", "config-changed")


class Stream:
    """Prints the events of these types, each with its job."""

    def __init__(self, types: Collection[str]) -> None:
        self._types = types

    def event(self, job: str, event: events.Event) -> None:
        json_view(self._types, job=job)(event)

    def record(self, record: JobRecord) -> None:
        """The events have said it all."""

    def notice(self, job: str, text: str) -> None:
        print_line(Line(f"{job}: {harmless(text)}", trouble=True))


class Board:
    """Keeps where every job stands, and writes a line for what a person would want to hear of."""

    def __init__(self, write: Callable[[Line], object]) -> None:
        self.records: dict[str, JobRecord] = {}
        self.transcripts: dict[str, Narrator] = {}
        self.write = write
        self._announced = False

    def event(self, job: str, event: events.Event) -> None:
        if job not in self.transcripts:
            self.transcripts[job] = Narrator(announce_beats=False)
        lines = self.transcripts[job].lines(event._replace(sketch=False) if isinstance(event, events.Landed) else event)
        match event:
            case events.RunStart() if event.agent and not self._announced:
                # The terms are the same for all, but for the log, of which each has its own.
                self._announced = True
                for line in lines:
                    self.write(line._replace(text=line.text.partition(" Log: ")[0]))
            case events.Retry() | events.Landed():
                self._tell(job, *lines)
            case events.Outcome():
                self._tell(job, self._ending(job, event))

    def record(self, record: JobRecord) -> None:
        self.records[record.name] = record

    def notice(self, job: str, text: str) -> None:
        self._tell(job, Line(text, "yellow", trouble=True))

    def _ending(self, job: str, end: events.Outcome) -> Line:
        acceptable = end.reason in _ACCEPTABLE and "--accept" in end.message
        accept = f"\nTo go on as it stands: gtd-fleet resume --accept {job}" * acceptable
        match end.reason:
            case "complete":
                return Line(end.message, "bold green")
            # Many jobs come to the same gate, whose whole message would drown all else.
            case "gate" if self.records[job].status == "running":
                label = self.transcripts[job].progress.label
                return Line(f"Your turn: {label}, in {self.records[job].worktree}{accept}", "bold cyan")
            case "gate":
                return Line(f"Your turn. {end.message}", "bold cyan")
            case "paused":
                return Line(f'Resting between two beats, at "{end.state}".', "dim")
            case _:
                return Line(end.message + accept, "red", trouble=True)

    def _tell(self, job: str, *lines: Line) -> None:
        for line in lines:
            text = "\n".join(f"[{job}] {part}".rstrip() for part in harmless(line.text).split("\n"))
            self.write(line._replace(text=text))


@contextmanager
def audience(env: Mapping[str, str], types: Collection[str] | None) -> Iterator[Observer]:
    """Yield the view that suits stdout; with `types`, the stream of those events."""
    if types is not None:
        yield Stream(types)
    elif sys.stdout.isatty() and not env.get("NO_COLOR") and env.get("TERM") != "dumb":
        from gtd_drivers.cli.views.fleet_table import live_board

        with live_board() as board:
            yield board
    else:
        yield Board(print_line)


def print_line(line: Line) -> None:
    print(line.text, file=sys.stderr if line.trouble else sys.stdout, flush=True)
