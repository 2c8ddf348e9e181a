"""Who may touch a job or the list of worktrees. The kernel gives a lock up when its process dies."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, asynccontextmanager, contextmanager, suppress

import anyio
import filelock

from gtd_drivers.jobs.checkout import Fleet

POLL_SECONDS = 0.1


def try_job(fleet: Fleet, name: str) -> AbstractContextManager[bool]:
    """Hold a job's lock if it is free, and yield whether it was."""
    return _try(fleet, f"job-{name}")


@asynccontextmanager
async def borrowed(fleet: Fleet, name: str, on_wait: Callable[[], object]) -> AsyncIterator[None]:
    """Hold a job's lock, which a run that drives it lends between two beats."""
    waited = False
    with ExitStack() as held:
        for lock in (_lock(fleet, f"wanted-{name}"), _lock(fleet, f"job-{name}")):
            while not _acquire(lock, held):
                if not waited:
                    waited = True
                    on_wait()
                await anyio.sleep(POLL_SECONDS)
        yield


def is_wanted(fleet: Fleet, name: str) -> bool:
    """Whether a command is waiting to borrow the job, or has it."""
    with _try(fleet, f"wanted-{name}") as free:
        return not free


def repository_lock(fleet: Fleet) -> filelock.BaseFileLock:
    """Return the lock to wait for before adding a worktree or a job, which git cannot do twice at once."""
    return _lock(fleet, "repository")


@contextmanager
def _try(fleet: Fleet, name: str) -> Iterator[bool]:
    with ExitStack() as held:
        yield _acquire(_lock(fleet, name), held)


def _acquire(lock: filelock.BaseFileLock, held: ExitStack) -> bool:
    with suppress(filelock.Timeout):
        held.enter_context(lock.acquire(blocking=False))
    return lock.is_locked


def _lock(fleet: Fleet, name: str) -> filelock.BaseFileLock:
    return filelock.FileLock(fleet.desk / "locks" / f"{name}.lock", thread_local=False)
