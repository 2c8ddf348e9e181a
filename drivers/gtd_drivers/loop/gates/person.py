"""Telling a person's process from one that gtd started for an agent, a test or a hook."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import gtd
from gtd_drivers.system.environment import repository_marker


def require_person(common_dir: Path, env: Mapping[str, str]) -> None:
    """Refuse a process that a driver of this repository started, in any of its worktrees."""
    marker = repository_marker(common_dir)
    if marker in env or _an_ancestor_has(marker):
        raise gtd.Refusal(
            "not-a-person",
            "gtd started this process for an agent, a test or a hook, so it cannot answer in a person's place",
            "Leave the gate to the person.",
        )


def _an_ancestor_has(variable: str) -> bool:
    # Test runners and agents' shells often start their own children with an emptied environment.
    import psutil

    for process in (psutil.Process(), *psutil.Process().parents()):
        with suppress(psutil.Error):
            if variable in process.environ():
                return True
    return False
