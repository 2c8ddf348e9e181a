"""The lines that tell a person what the jobs of a run did."""

from collections.abc import Callable, Mapping

from gtd_drivers import events
from gtd_drivers.cli.views.lines import Line, Narrator, harmless
from gtd_drivers.cli.views.run import alert
from gtd_drivers.jobs.status import JobRecord
from gtd_drivers.record.option_names import ACCEPT, as_options


class Board:
    """Keeps where every job stands, and writes a line for what a person would want to hear of."""

    def __init__(self, write: Callable[[Line], object], env: Mapping[str, str]) -> None:
        self.records: dict[str, JobRecord] = {}
        self.narrators: dict[str, Narrator] = {}
        self._write = write
        self._env = env
        self._starting: set[str] = set()
        self._said_once: set[str] = set()

    def on_status(self, record: JobRecord) -> None:
        self.records[record.name] = record

    def on_event(self, event: events.Event) -> None:
        job = event.job or ""
        if job not in self.narrators:
            self.narrators[job] = Narrator(announce_beats=False)
        if isinstance(event, events.Landed) and event.sketch:
            event = event._replace(changes=())  # It is always the one file.
        elif isinstance(event, events.RunStart):
            event = event._replace(log=None)  # It alone differs from job to job.
        lines = self.narrators[job].lines(event)
        if isinstance(event, events.RunStart) and event.agent:
            self._starting.add(job)
        elif not isinstance(event, events.Notice):
            self._starting.discard(job)
        if job in self._starting:
            self._write_once(lines)
        elif isinstance(event, events.Retry | events.Landed | events.Notice):
            self._write_about(job, *lines)
        elif isinstance(event, events.Outcome):
            self._write_about(job, ending := _ending(event))
            if event.reason not in ("idle", "paused", "interrupted"):
                alert(f"{job}: {ending.text.splitlines()[0]}", self._env)

    def _write_once(self, lines: list[Line]) -> None:
        """Write what every job says as it starts."""
        for line in lines:
            if line.text not in self._said_once:
                self._said_once.add(line.text)
                self._write(line)

    def _write_about(self, job: str, *lines: Line) -> None:
        for line in lines:
            text = "\n".join(f"[{job}] {part}".rstrip() for part in harmless(line.text).split("\n"))
            self._write(line._replace(text=text))


def _ending(end: events.Outcome) -> Line:
    message = as_options(end.message)
    match end.reason:
        case "complete":
            return Line(message, "bold green")
        # Many jobs come to the same gate, whose whole message would drown all else.
        case "gate" if end.gate:
            return Line(f"Your turn: {end.gate.label or end.state}. See `gtd-fleet gate {end.job}`.", "bold cyan")
        case "gate":
            return Line(f"Your turn. {message}", "bold cyan")
        case "paused":
            return Line(f'Resting between two beats, at "{end.state}".', "dim")
        case "idle":
            return Line(message, "dim")
        case _:
            accept = f"\nTo go on with nothing changed: gtd-fleet resume --accept {end.job}"
            return Line(message + accept * (ACCEPT in end.message), "red", trouble=True)
