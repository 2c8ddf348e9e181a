"""A run's log: all that its children print, between structured lines that say what was going on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gtd_drivers import events
from gtd_drivers.record.capped import CappedFile, Excerpt
from gtd_drivers.record.masking import Secrets
from gtd_drivers.record.pieces import MaskedPieces

KEPT_BYTES = 1024 * 1024


class RunLog:
    """Replaces the last log once the run gets to work or to a gate; one that is stopped sooner only adds to it."""

    def __init__(self, path: Path, secrets: Secrets) -> None:
        import structlog

        self.path = path
        self._file = CappedFile(path, KEPT_BYTES, b"[%d bytes left out]\n")
        self._output = MaskedPieces(secrets, self._write_output)
        self._recent = Excerpt()
        self._opening: list[bytes] | None = []
        self._mid_line = False
        self._logger = structlog.BoundLogger(
            structlog.ReturnLogger(),
            processors=[
                structlog.processors.TimeStamper(fmt="iso", key="time"),
                structlog.processors.LogfmtRenderer(key_order=["time", "event"], bool_as_flag=False),
            ],
            context={},
        )

    def output(self, chunk: bytes) -> None:
        """Add a piece of a child's output."""
        self._start_afresh()
        self._output(chunk)

    @contextmanager
    def excerpt(self) -> Iterator[Excerpt]:
        """Collect both ends of the block's output. It is masked before it is cut, which could leave half a secret."""
        self._output.flush()
        self._recent = Excerpt()
        try:
            yield self._recent
        finally:
            self._output.flush()
            self._recent = Excerpt()

    def event(self, event: events.Event) -> None:
        """Add a line for an event, unless it only repeats what an agent is printing."""
        if isinstance(event, events.Said | events.ToolStarted | events.ToolEnded):
            return
        if isinstance(event, events.AgentStart) or (isinstance(event, events.Outcome) and event.reason == "gate"):
            self._start_afresh()
        fields, usual = events.fields(event), event._field_defaults
        known = {name: value for name, value in fields.items() if value not in (None, "", [], usual.get(name))}
        known.pop("changes", None)  # The landing's own output lists them.
        line = self._logger.info(events.TYPES[type(event)], **known)
        self._output.flush()
        self._write(b"\n" * self._mid_line + f"{line}\n".encode(errors="backslashreplace"))

    def close(self) -> None:
        self._output.flush()
        self._file.close()

    def _write_output(self, data: bytes) -> None:
        self._recent(data)
        self._write(data)

    def _write(self, data: bytes) -> None:
        self._file.write(data)
        self._mid_line = not data.endswith(b"\n")
        if self._opening is not None:
            self._opening.append(data)

    def _start_afresh(self) -> None:
        if self._opening is not None and self.path.is_file():
            self._file.clear()
            self._file.write(b"".join(self._opening))
        self._opening = None
