"""Who may touch a job or the list of worktrees. The kernel gives a lock up when its process dies."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, asynccontextmanager, contextmanager, suppress

import anyio
import filelock

from gtd_drivers.jobs.checkout import Checkout

POLL_SECONDS = 0.1


def try_job(checkout: Checkout, name: str) -> AbstractContextManager[bool]:
    """Hold a job's lock if it is free, and yield whether it was."""
    return _try(checkout, f"job-{name}")


@asynccontextmanager
async def borrowed(checkout: Checkout, name: str, on_wait: Callable[[], object]) -> AsyncIterator[None]:
    """Hold a job's lock, which a run that drives it lends between two beats."""
    waited = False
    with ExitStack() as held:
        for lock in (_lock(checkout, f"wanted-{name}"), _lock(checkout, f"job-{name}")):
            while not _acquire(lock, held):
                if not waited:
                    waited = True
                    on_wait()
                await anyio.sleep(POLL_SECONDS)
        yield


def is_wanted(checkout: Checkout, name: str) -> bool:
    """Whether a command is waiting to borrow the job, or has it."""
    with _try(checkout, f"wanted-{name}") as free:
        return not free


def repository_lock(checkout: Checkout) -> filelock.BaseFileLock:
    """Return the lock to wait for before adding a worktree or a job, which git cannot do twice at once."""
    return _lock(checkout, "repository")


@contextmanager
def _try(checkout: Checkout, name: str) -> Iterator[bool]:
    with ExitStack() as held:
        yield _acquire(_lock(checkout, name), held)


def _acquire(lock: filelock.BaseFileLock, held: ExitStack) -> bool:
    with suppress(filelock.Timeout):
        held.enter_context(lock.acquire(blocking=False))
    return lock.is_locked


def _lock(checkout: Checkout, name: str) -> filelock.BaseFileLock:
    return filelock.FileLock(checkout.state_dir / "locks" / f"{name}.lock", thread_local=False)
