"""Who may touch a job or the list of worktrees. The kernel gives a lock up when its process dies."""

import os
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

import anyio
import filelock

from gtd_drivers.fleet.desk import Desk
from gtd_drivers.fleet.place import Fleet

POLL_SECONDS = 0.1


@contextmanager
def try_job(fleet: Fleet, name: str) -> Iterator[bool]:
    """Hold a job's lock if it is free, and yield whether it was."""
    lock = _lock(fleet, f"job-{name}")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        pass
    else:
        try:
            yield True
        finally:
            lock.release()
        return
    yield False


@asynccontextmanager
async def borrowed(fleet: Fleet, name: str, on_wait: Callable[[], object]) -> AsyncIterator[None]:
    """Hold a job's lock, which a run that drives it lends between two beats."""
    desk, waited = Desk(fleet, name), False
    while True:
        with try_job(fleet, name) as held:
            if not desk.borrowed:
                desk.write("borrow", pid=os.getpid())
            if held:
                try:
                    yield
                finally:
                    desk.clear("borrow")
                return
        if not waited:
            waited = True
            on_wait()
        await anyio.sleep(POLL_SECONDS)


def repository_lock(fleet: Fleet) -> filelock.BaseFileLock:
    """Return the lock to wait for before adding a worktree or a job, which git cannot do twice at once."""
    return _lock(fleet, "repository")


def _lock(fleet: Fleet, name: str) -> filelock.BaseFileLock:
    return filelock.FileLock(fleet.desk / "locks" / f"{name}.lock", thread_local=False)
