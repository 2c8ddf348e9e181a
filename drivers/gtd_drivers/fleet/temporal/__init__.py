"""The fleet on several machines: a git remote holds the jobs, and Temporal says who drives them.

Temporal's sandbox imports this module along with the workflow, and refuses most of the drivers. So it imports none.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import NamedTuple

import gtd


class Temporal(NamedTuple):
    """A server, the remote that holds its jobs, and the seconds after which a silent worker counts as lost."""

    address: str | None = None
    """By default, the server that this clone last handed jobs to."""
    remote: str | None = None
    takeover_after: float = 30


def require_extra() -> None:
    """Raise how to install Temporal's library, unless it is there."""
    if not find_spec("temporalio"):
        raise gtd.UsageError(
            "running on Temporal needs gtd's `temporal` extra, which is not installed",
            "Install gtd again with it, from its folder or its git URL:\n"
            "  pip install '/path/to/gtd[temporal]'\n"
            "  pip install 'gtd-kit[temporal] @ git+URL'",
        )


@contextmanager
def plain_failures() -> Iterator[None]:
    """Turn what Temporal's library raises into an error with a message, with no need to import it."""
    try:
        yield
    except Exception as error:
        if not type(error).__module__.startswith("temporalio."):
            raise
        raise gtd.GtdError(f"Temporal failed: {error}") from error
