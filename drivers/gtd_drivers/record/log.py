"""A run's log: all that its children print, between structured lines that say what was going on."""

from pathlib import Path

import structlog

from gtd_drivers import events
from gtd_drivers.record.masking import Secrets


class RunLog:
    """Starts the file afresh, and keeps secrets out of it."""

    def __init__(self, path: Path, secrets: Secrets) -> None:
        self.path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("wb", buffering=0)
        self._secrets = secrets
        self._held = b""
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
        data = self._secrets.mask_bytes(self._held + chunk)
        # The end may be the start of a secret whose rest comes with the next piece.
        cut = max(len(data) - self._secrets.longest, 0)
        self._file.write(data[:cut])
        self._held = data[cut:]
        self._mid_line = not chunk.endswith(b"\n")

    def event(self, event: events.Event) -> None:
        """Add a line for an event, unless it only repeats what an agent is printing."""
        if isinstance(event, events.Said | events.ToolStarted | events.ToolEnded):
            return
        known = {name: value for name, value in events.fields(event).items() if value not in (None, "", [])}
        known.pop("changes", None)  # The landing's own output lists them.
        line = self._logger.info(events.TYPES[type(event)], **known)
        self._file.write(self._held + b"\n" * self._mid_line + f"{line}\n".encode(errors="backslashreplace"))
        self._held, self._mid_line = b"", False

    def close(self) -> None:
        with self._file:
            self._file.write(self._held)
