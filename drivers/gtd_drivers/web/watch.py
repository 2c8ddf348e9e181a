"""Noticing that files have changed, by their sizes and times alone, so that waiting starts no process."""

import os
import time
from collections.abc import Iterable
from pathlib import Path

# The share of the time that may go into looking at a long list of files.
_DUTY = 0.01


class Watch:
    """Some files as they were when it was made. A folder changes when a name is added to it, replaced or removed."""

    def __init__(self, paths: Iterable[Path | str]) -> None:
        self._marks = {str(path): _mark(str(path)) for path in paths}
        self._next_look = 0.0

    def changed(self) -> bool:
        """Return whether any file differs. The more there are, the less often this really looks."""
        start = time.thread_time()
        if time.monotonic() < self._next_look:
            return False
        if any(_mark(path) != mark for path, mark in self._marks.items()):
            return True
        self._next_look = time.monotonic() + (time.thread_time() - start) / _DUTY
        return False


def _mark(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns
