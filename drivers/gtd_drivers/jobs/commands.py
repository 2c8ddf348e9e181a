"""The person's own commands that the fleet runs in a worktree: the setup, and the suite before a merge."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import anyio

import gtd
from gtd_drivers import checks
from gtd_drivers.checks.suite_lock import SHARED_LOCK
from gtd_drivers.jobs.checkout import Checkout
from gtd_drivers.jobs.files import JobFiles
from gtd_drivers.jobs.locks import slot_number
from gtd_drivers.loop.settings import Settings
from gtd_drivers.loop.workspace import run_for
from gtd_drivers.record.log import RunLog
from gtd_drivers.record.masking import Secrets
from gtd_drivers.system.children import Child, Tail, tee
from gtd_drivers.system.environment import child_env
from gtd_drivers.system.files import write_atomically
from gtd_drivers.system.git import Git

_SHOWN_BYTES = 4096
_SIGNALLED = 128


@contextmanager
def job_env(checkout: Checkout, name: str) -> Iterator[dict[str, str]]:
    """Yield the environment of all that runs for a job; its slot's number is its own until the block ends."""
    with slot_number(checkout) as slot:
        yield {
            **checkout.env,
            "GTD_FLEET_JOB": name,
            "GTD_FLEET_SLOT": str(slot),
            "GTD_FLEET_CHECKOUT": str(checkout.root),
            SHARED_LOCK: str(checkout.state_dir / "locks" / "suite.lock"),
        }


class JobCommands(NamedTuple):
    """A worktree in which commands run for the job `name`."""

    checkout: Checkout
    name: str
    path: Path
    git_dir: Path
    env: Mapping[str, str]
    settings: Settings
    secrets: Mapping[str, str]

    async def set_up(self, *, untouched: bool) -> None:
        """Run `loop.setup`, unless this very command has succeeded here; `untouched` if nobody has worked here yet."""
        if not (command := self.settings.setup):
            return
        file, digest = self.git_dir / "gtd-fleet.setup.json", hashlib.sha256(os.fsencode(command)).hexdigest()
        last = json.loads(file.read_bytes()) if file.exists() else {}
        if last.get("succeeded") == digest:
            return
        edits = set() if untouched else await anyio.to_thread.run_sync(self._uncommitted)
        # What an earlier try left is still the command's, and not a person's edit.
        edits -= set(map(tuple, last.get("left", ())))
        try:
            await self.run("the setup command (loop.setup)", ["bash", "-ec", command])
        finally:
            with anyio.CancelScope(shield=True):
                left = sorted(await anyio.to_thread.run_sync(self._uncommitted) - edits)
            write_atomically(file, json.dumps({"left": left}))
        if left:
            # They would be taken for the sketch, or for a person's answer at a gate.
            listed = gtd.rows([entry for entry, _ in left])
            hint = f"Undo the edits, list new files in {self.checkout.common_dir}/info/exclude, and run again."
            raise gtd.RepositoryError(f"the setup command left changes in {self.path}:{listed}", hint)
        write_atomically(file, json.dumps({"succeeded": digest}))

    def _uncommitted(self) -> set[tuple[str, str]]:
        """Return each line of git's status, with a digest of the file that it names."""
        entries = self.checkout.git.at(self.path).names("status", "--porcelain", "-z", "--no-renames", "-unormal")
        return {(entry, _digest(self.path / entry[3:])) for entry in entries}

    async def test(self, command: str) -> None:
        """Return only if the suite is green, as it must be for a merge."""
        try:
            await self.run("the suite", checks.command_line(command))
        except gtd.GtdError as error:
            # Last, since the output pushes the first line off the screen.
            advice = "Its tests fail, so it was not merged. Mend it with a commit in its worktree, and merge again."
            raise gtd.GtdError(error.message, "\n".join(filter(None, (error.hint, advice)))) from error

    async def run(self, what: str, argv: list[str]) -> None:
        """Run a program, and raise with the end of its output unless it exits 0 in time."""
        seconds, tail = self.settings.script_timeout, Tail(_SHOWN_BYTES)
        secrets = await anyio.to_thread.run_sync(Secrets.of, Git(self.checkout.root, self.env), self.secrets)
        env = child_env({**self.env, **secrets.for_children}, self.path, self.git_dir)
        child = Child(argv, self.path, env, spare_daemons=argv[0] == "git")
        with closing(RunLog(JobFiles(self.checkout, self.name).directory / "command.log", secrets)) as log:
            status = await run_for(seconds, child, tee(log.output, tail))
        if status != 0:
            fate = (
                f"took over {seconds:g} s"
                if status is None
                else f"exited {status}"
                if 0 < status <= _SIGNALLED
                else "was killed"
            )
            output = f":\n{secrets.mask(tail.text)}" if tail.text else ", with no output"
            raise gtd.GtdError(f"{what} {fate}{output}", f"The full output is in {log.path}" if tail.text else None)


def _digest(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
