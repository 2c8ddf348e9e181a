"""Where HEAD is when a beat begins, which is where it has to be for the beat to land."""

from typing import NamedTuple

import gtd
from gtd_drivers.loop.stop import Stop


class HeadPosition(NamedTuple):
    """Where HEAD is; `branch` is None if it is detached."""

    commit: str
    branch: str | None


def head_at(position: gtd.Position) -> HeadPosition:
    """Return where HEAD was when the position was read."""
    return HeadPosition(position.head, position.branch if position.head == position.tip else None)


def head_now(engine: gtd.Engine) -> HeadPosition | None:
    """Return where HEAD is, or None if that is a branch with no commit."""
    commit = engine.commit()
    return commit and HeadPosition(commit.id, engine.branch())


def moved_stop(during: str) -> Stop:
    """Return the stop for a HEAD that is no longer where the beat began."""
    return Stop(
        "error",
        f"HEAD moved during {during}, so nothing has landed.",
        "`git reflog` shows where it was, and `gtd status` where things stand. Run again once it is where you want it.",
    )
