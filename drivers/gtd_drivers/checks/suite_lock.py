"""Lets suites run side by side, and one of them alone when it asks to."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

SHARED_LOCK = "GTD_FLEET_SUITE_LOCK"


@contextmanager
def beside_others(lock: Path) -> Iterator[Callable[[], bool]]:
    """Count as running, and give a function that says whether any other suite has been running meanwhile."""
    with lock.open("ab", buffering=0) as running:
        with _queue(lock):
            first = _is_free(running)
            fcntl.flock(running, fcntl.LOCK_SH)
            # The file's size counts the arrivals.
            running.write(b".")
        yield lambda: not first or os.fstat(running.fileno()).st_size > running.tell()


@contextmanager
def alone(lock: Path) -> Iterator[None]:
    """Wait until no other suite runs, and let none start."""
    with _queue(lock), lock.open("ab") as running:
        fcntl.flock(running, fcntl.LOCK_EX)
        yield


@contextmanager
def _queue(lock: Path) -> Iterator[None]:
    # Without it, suites that overlap could keep one that needs to be alone waiting for ever.
    with lock.with_name(f"{lock.name}.queue").open("ab") as queue:
        fcntl.flock(queue, fcntl.LOCK_EX)
        yield


def _is_free(file: IO[bytes]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
