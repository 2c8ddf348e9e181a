"""What a fleet asks of the place where jobs are kept and driven."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from gtd_drivers.events import Outcome
from gtd_drivers.jobs.files import Hold
from gtd_drivers.jobs.refs import Brief, JobRefs
from gtd_drivers.jobs.status import JobRecord


class JobHost(Protocol):
    """This clone, or a git remote together with a Temporal server."""

    async def jobs(self) -> dict[str, JobRefs]:
        """Return its jobs by name, as they are now."""

    async def records(self, jobs: Sequence[JobRefs]) -> list[JobRecord]:
        """Return where these jobs stand."""

    async def check_options(self) -> None:
        """Raise what would make every new job fail alike."""

    async def add(self, briefs: Mapping[str, Brief]) -> None:
        """Make a job of each brief that has none yet, all or none."""

    async def start(self, jobs: Sequence[JobRefs], *, accept: bool = False) -> None:
        """Have those of the jobs driven that can move, and return at once."""

    async def wait(self, name: str | None = None) -> dict[str, Outcome]:
        """Wait until this job rests, or all that were started, and return how each job's last run has ended."""

    async def hold(self, job: JobRefs, hold: Hold, *, now: bool) -> None:
        """Keep a job from its next beat until it is resumed; with `now`, end the beat that it is in."""

    async def resume(self, job: JobRefs, *, accept: bool) -> None:
        """Lift any hold; `accept` is consent to what the job rests at, and to no later thing."""

    def worktree(self, name: str) -> Path:
        """Return where a job's worktree belongs on this machine, or raise that it is on another."""

    async def bring_here(self, job: JobRefs) -> None:
        """Give this clone the branch of a job that is done."""

    async def remove(self, job: JobRefs, *, force: bool) -> str:
        """Delete a job, and return what to tell the person."""
