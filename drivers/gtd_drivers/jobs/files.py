"""The small JSON files through which a job's driver and other terminals talk."""

import json
import os
from pathlib import Path
from typing import Any, Literal

from gtd_drivers.jobs.checkout import Fleet

Hold = Literal["paused", "stopped"]
Slip = Literal["status", "hold", "resume"]


class Desk:
    """The files of one job."""

    def __init__(self, fleet: Fleet, name: str) -> None:
        self.directory = fleet.desk / "jobs" / name

    def read(self, slip: Slip) -> dict[str, Any] | None:
        """Return what a file says, or None if there is no such file; a damaged one says nothing."""
        try:
            fields = json.loads(self._path(slip).read_bytes())
        except FileNotFoundError:
            return None
        except ValueError:
            return {}
        return fields if isinstance(fields, dict) else {}

    def write(self, slip: Slip, **fields: object) -> None:
        """Replace a file in one step."""
        self.directory.mkdir(parents=True, exist_ok=True)
        draft = self.directory / f"{slip}.{os.getpid()}.new"
        draft.write_text(json.dumps(fields))
        draft.replace(self._path(slip))

    def clear(self, slip: Slip) -> None:
        self._path(slip).unlink(missing_ok=True)

    def sweep(self) -> None:
        """Delete every file of the job."""
        for path in self.directory.glob("*"):
            path.unlink(missing_ok=True)

    @property
    def hold(self) -> Hold | None:
        """What a person has told the job to be until they resume it."""
        fields = self.read("hold")
        return None if fields is None else "paused" if fields.get("status") == "paused" else "stopped"

    def _path(self, slip: Slip) -> Path:
        return self.directory / f"{slip}.json"
