"""Who may touch a job or the list of worktrees. The kernel gives a lock up when its process dies."""

import itertools
import os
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
    with ExitStack() as stack:
        for lock in (_lock(checkout, f"wanted-{name}"), _lock(checkout, f"job-{name}")):
            while not _acquire(lock, stack):
                if not waited:
                    waited = True
                    on_wait()
                await anyio.sleep(POLL_SECONDS)
        yield


def is_wanted(checkout: Checkout, name: str) -> bool:
    """Whether a command is waiting to borrow the job, or has it."""
    return _is_taken(checkout, f"wanted-{name}")


@contextmanager
def slot_number(checkout: Checkout) -> Iterator[int]:
    """Hold the lowest number, from 1, that no job or merge of this repository is using."""
    for number in itertools.count(1):
        with _try(checkout, f"slot-{number}") as free:
            if free:
                yield number
                return


@contextmanager
def run_under_way(checkout: Checkout) -> Iterator[None]:
    """Let other commands know that a run is taking up the jobs that are resumed."""
    lock = _lock(checkout, f"run-{os.urandom(8).hex()}")
    with lock:
        try:
            yield
        finally:
            os.unlink(lock.lock_file)


def is_run_under_way(checkout: Checkout) -> bool:
    return any(_is_taken(checkout, file.stem) for file in checkout.state_dir.glob("locks/run-*.lock"))


def is_driven(checkout: Checkout, name: str) -> bool:
    """Whether a run or a command holds the job's lock."""
    return _is_taken(checkout, f"job-{name}")


def repository_lock(checkout: Checkout) -> filelock.BaseFileLock:
    """Return the lock to wait for before adding a worktree or a job, which git cannot do twice at once."""
    return _lock(checkout, "repository")


def _is_taken(checkout: Checkout, name: str) -> bool:
    with _try(checkout, name) as free:
        return not free


@contextmanager
def _try(checkout: Checkout, name: str) -> Iterator[bool]:
    with ExitStack() as stack:
        yield _acquire(_lock(checkout, name), stack)


def _acquire(lock: filelock.BaseFileLock, stack: ExitStack) -> bool:
    with suppress(filelock.Timeout):
        stack.enter_context(lock.acquire(blocking=False))
    return lock.is_locked


def _lock(checkout: Checkout, name: str) -> filelock.BaseFileLock:
    return filelock.FileLock(checkout.state_dir / "locks" / f"{name}.lock", thread_local=False)
