"""The small JSON files through which the run that drives a job and other commands talk."""

import json
from pathlib import Path
from typing import Any, Literal

from gtd_drivers.jobs.checkout import Checkout
from gtd_drivers.system.files import write_atomically

Hold = Literal["paused", "stopped"]
FileKind = Literal["status", "hold", "resume", "merge"]


class JobFiles:
    """The files of one job."""

    def __init__(self, checkout: Checkout, name: str) -> None:
        self.directory = checkout.state_dir / "jobs" / name

    def read(self, kind: FileKind) -> dict[str, Any] | None:
        """Return what a file says, or None if there is no such file; a damaged one says nothing."""
        try:
            fields = json.loads(self._path(kind).read_bytes())
        except FileNotFoundError:
            return None
        except ValueError:
            return {}
        return fields if isinstance(fields, dict) else {}

    def write(self, kind: FileKind, **fields: object) -> None:
        """Replace a file in one step."""
        write_atomically(self._path(kind), json.dumps(fields))

    def clear(self, kind: FileKind) -> None:
        self._path(kind).unlink(missing_ok=True)

    def delete_all(self) -> None:
        """Delete every file of the job."""
        for path in self.directory.glob("*"):
            path.unlink(missing_ok=True)

    def ask_to_go_on(self, accept: str | None = None) -> None:
        """Signal a run to drive the job; a consent that none has acted on yet still stands."""
        self.write("resume", accept=accept or (self.read("resume") or {}).get("accept"))

    @property
    def hold(self) -> Hold | None:
        """What a person has told the job to be until they resume it."""
        fields = self.read("hold")
        return None if fields is None else "paused" if fields.get("status") == "paused" else "stopped"

    def _path(self, kind: FileKind) -> Path:
        return self.directory / f"{kind}.json"
