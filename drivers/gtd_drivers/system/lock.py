"""One driver for each worktree."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import gtd

_HOLDER = "gtd-loop.holder"


class Busy(gtd.GtdError):
    """Another driver is at work in the worktree."""


@contextmanager
def locked(git_dir: Path) -> Iterator[None]:
    """Hold the worktree's lock, which the kernel gives up when its process dies, or raise `Busy`."""
    import filelock

    lock = filelock.FileLock(git_dir / "gtd-loop.lock", blocking=False, thread_local=False)
    holder = git_dir / _HOLDER
    try:
        lock.acquire()
    except filelock.Timeout:
        who = "it is just starting"
        with suppress(FileNotFoundError):
            who = holder.read_text() or who
        raise Busy(f"another driver is running in this worktree ({who})", "Wait for it, or stop it first.") from None
    try:
        holder.write_text(f"pid {os.getpid()} on {os.uname().nodename}, since {time.strftime('%Y-%m-%d %H:%M:%S')}")
        yield
    finally:
        holder.unlink(missing_ok=True)
        lock.release()


def is_held(git_dir: Path) -> bool:
    """Return whether a driver is at work in the worktree, without getting in the way of one that is starting."""
    try:
        if holder := re.match(r"pid (\d+)", (git_dir / _HOLDER).read_text()):
            os.kill(int(holder[1]), 0)
    except (FileNotFoundError, ProcessLookupError):
        return False
    except PermissionError:
        pass  # It is another user's.
    return True
