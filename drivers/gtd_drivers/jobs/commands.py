"""The person's own commands that the fleet runs in a worktree: the setup, and the suite before a merge."""

import re
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import anyio

import gtd
from gtd_drivers.jobs.checkout import Checkout
from gtd_drivers.jobs.files import JobFiles
from gtd_drivers.jobs.worktrees import NEEDS_SETUP
from gtd_drivers.loop.settings import Settings
from gtd_drivers.loop.workspace import run_for
from gtd_drivers.record.log import RunLog
from gtd_drivers.record.masking import Secrets
from gtd_drivers.system.children import Child, Tail, tee
from gtd_drivers.system.environment import child_env

_SHOWN_BYTES = 2048
_SHOWN_PATHS = 10


class JobCommands(NamedTuple):
    """A worktree in which commands run for the job `name`."""

    checkout: Checkout
    name: str
    path: Path
    git_dir: Path
    settings: Settings
    secrets: Mapping[str, str] = {}

    async def set_up(self) -> None:
        """Run `loop.setup`, unless it has succeeded here before."""
        marker = self.git_dir / NEEDS_SETUP
        if self.settings.setup and marker.exists():
            await self.run("the setup command", ["bash", "-ec", self.settings.setup])
            git = self.checkout.git.at(self.path)
            if left := await anyio.to_thread.run_sync(lambda: git("status", "--porcelain", "-unormal")):
                # They would be taken for the sketch, or for a person's answer at a gate.
                listed = "\n".join(left.splitlines()[:_SHOWN_PATHS])
                hint = f"Undo the edits, list new files in {self.checkout.common_dir}/info/exclude, and run again."
                raise gtd.RepositoryError(f"the setup command left changes in {self.path}:\n{listed}", hint)
        marker.unlink(missing_ok=True)

    async def test(self, command: str) -> None:
        """Return only if the suite is green."""
        if not re.search(r"^\s*[^#\s]", command, re.MULTILINE):
            raise gtd.ConfigError("the test command is empty", "Set vars.testCommand in .gtdrc.")
        await self.run("the suite", ["bash", "-c", "--", command])

    async def run(self, what: str, argv: list[str]) -> None:
        """Run a program, and raise with the end of its output unless it exits 0 in time."""
        checkout, seconds = self.checkout, self.settings.script_timeout
        env = {**checkout.env, **self.secrets, "GTD_FLEET_JOB": self.name, "GTD_FLEET_CHECKOUT": str(checkout.root)}
        child = Child(argv, self.path, child_env(env, self.path, self.git_dir), spare_daemons=argv[0] == "git")
        secrets, tail = Secrets(self.secrets), Tail(_SHOWN_BYTES)
        with closing(RunLog(JobFiles(checkout, self.name).directory / "command.log", secrets)) as log:
            status = await run_for(seconds, child, tee(log.output, tail))
        if status != 0:
            fate = f"took over {seconds:g} s" if status is None else "was killed" if status < 0 else f"exited {status}"
            output = f":\n{secrets.mask(tail.text)}" if tail.text else ", with no output"
            raise gtd.GtdError(f"{what} {fate}{output}", f"The full output is in {log.path}" if tail.text else None)
