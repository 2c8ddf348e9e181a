"""Runs a test command once, and says what came of it."""

import json
import math
import os
import re
import select
import shutil
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT, Popen, run
from typing import NamedTuple

import gtd
from gtd_drivers.checks.counts import Tally
from gtd_drivers.checks.output import SuiteOutput
from gtd_drivers.checks.suite_lock import SHARED_LOCK, alone, beside_others
from gtd_drivers.record.masking import Secrets

CUT_SHORT = "The run was cut short: it was killed, or it timed out."
_EMPTY = "The test command is empty. Set vars.testCommand in .gtdrc."
_POLL_SECONDS = 0.1
_PROGRESS_SECONDS = 0.5
# A server that the tests left running may never let go of the pipe.
_LAST_WORDS_SECONDS = 1.5
_SHOWN_COMMAND_LENGTH = 500
_NOT_FOUND = 127
_GO_CHATTER = rb"(?m)^ *(=== RUN  |--- PASS:) .*\n"
_REDIRECT = str(Path(__file__).with_name("redirect"))


class SuiteResult(NamedTuple):
    """What a run came to: `status` is the command's, and `report` tells a reader why it was not green."""

    status: int
    report: str = ""
    counts: gtd.Counts | None = None
    failing: tuple[str, ...] = ()

    @property
    def green(self) -> bool:
        return self.status == 0


class SuiteRunner(NamedTuple):
    """A test command, with the folder and the environment that it runs in."""

    command: str
    directory: Path
    env: Mapping[str, str]
    secrets: Secrets

    def moved_to(self, directory: Path, *origins: Path) -> "SuiteRunner":
        """Return the suite of another checkout, which imports its own code where an install points at `origins`."""
        known = json.loads(self.env.get("GTD_IMPORT_ROOTS", "[]"))
        roots = json.dumps([*(str(path.resolve()) for path in (directory, *origins)), *known])
        path = os.pathsep.join(filter(None, [_REDIRECT, self.env.get("PYTHONPATH")]))
        env = {"PWD": str(directory), "PYTHONPATH": path, "GTD_IMPORT_HOOK": _REDIRECT, "GTD_IMPORT_ROOTS": roots}
        return self._replace(directory=directory, env={**self.env, **env})

    def run(self, progress: Callable[[str], object] = lambda report: None, deadline: float = math.inf) -> SuiteResult:
        """Run it, handing `progress` the report that holds if the run goes no further.

        At `deadline`, a time of the monotonic clock, it is ended and TimeoutError is raised.
        """
        if not re.search(r"^\s*[^#\s]", self.command, re.MULTILINE):
            return SuiteResult(1, _EMPTY)
        progress(CUT_SHORT)
        if not (lock := self.env.get(SHARED_LOCK)):
            return self._run_once(progress, deadline)
        # The suites of a fleet's jobs may fail only for wanting the same port or database.
        with beside_others(Path(lock)) as overlapped:
            result = self._run_once(progress, deadline)
            if result.green or not overlapped():
                return result
        with alone(Path(lock)):
            return self._run_once(progress, deadline)

    def _run_once(self, progress: Callable[[str], object], deadline: float) -> SuiteResult:
        running = _SuiteProcess(self, progress)
        try:
            running.follow(deadline)
        except (KeyboardInterrupt, TimeoutError):
            running.end()
            raise
        status = running.status
        report = running.report(_verdict(status, bool(running.output.size))) if status else ""
        return SuiteResult(status, report, running.tally.counts, self.secrets.mask(tuple(running.tally.failing)))


class _SuiteProcess:
    """The command's process. It stays in our process group, so that whatever kills us there kills it too."""

    def __init__(self, suite: SuiteRunner, progress: Callable[[str], object]) -> None:
        self.output, self.tally = SuiteOutput(suite.secrets), Tally()
        self._suite, self._progress = suite, progress
        command, env = suite.command, _environment(suite)
        if "GTD_IMPORT_HOOK" in env:
            # A command that sets the variable itself would drop the redirection.
            command = re.sub(r"(?<![\w{$])PYTHONPATH=", "PYTHONPATH=${GTD_IMPORT_HOOK}:", command)
        argv = ["bash", "-c", "--", command]
        # Through a pipe, since a test that writes to /dev/stderr would truncate a file.
        self._child = Popen(argv, cwd=suite.directory, env=env, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT)
        assert self._child.stdout
        self._pipe = self._child.stdout

    @property
    def status(self) -> int:
        """The exit status, as a shell would give it."""
        status = self._child.wait()
        return status if status >= 0 else 128 - status

    def follow(self, deadline: float) -> None:
        """Read the output until the command has ended."""
        reported_size, reported_at = 0, time.monotonic()
        while self._child.poll() is None:
            self._read()
            if (now := time.monotonic()) > deadline:
                raise TimeoutError
            if self.output.size > reported_size and now > reported_at + _PROGRESS_SECONDS:
                reported_size, reported_at = self.output.size, now
                # The tests may be cleaning the tree at this moment.
                with suppress(FileNotFoundError):
                    self._progress(self.report(CUT_SHORT))
        self._read_last_words()

    def end(self) -> None:
        """End the command and all that it started, and report what it had printed."""
        self._progress(self.report(CUT_SHORT))
        import psutil

        family = psutil.Process().children(recursive=True)
        # A runner that is interrupted too says which test it was in.
        self._read_last_words()
        for process in {*family, *psutil.Process().children(recursive=True)}:
            with suppress(psutil.Error):
                process.kill()
        self._child.wait()
        self._progress(self.report(CUT_SHORT))

    def report(self, verdict: str) -> str:
        command = SuiteOutput(self._suite.secrets)
        if len(self._suite.command) <= _SHOWN_COMMAND_LENGTH:
            command(os.fsencode(f"$ {self._suite.command.rstrip()}\n"))
        return f"{verdict}\n\n{command.text}{self.output.text}".rstrip("\n")

    def _read(self) -> None:
        if self._pipe.closed:
            time.sleep(_POLL_SECONDS / 100)
        elif select.select([self._pipe], [], [], _POLL_SECONDS)[0]:
            chunk = os.read(self._pipe.fileno(), 1 << 16)
            self.output(re.sub(_GO_CHATTER, b"", chunk) if b"=== RUN" in chunk or b"--- PASS" in chunk else chunk)
            self.tally(chunk or b"\n")
            if not chunk:
                self._pipe.close()

    def _read_last_words(self) -> None:
        patience = time.monotonic() + _LAST_WORDS_SECONDS
        while not self._pipe.closed and time.monotonic() < patience:
            self._read()
        self._pipe.close()


def _environment(suite: SuiteRunner) -> dict[str, str]:
    env = {name: value for name, value in suite.env.items() if name != SHARED_LOCK}
    is_go = "go test" in suite.command or (suite.directory / "go.mod").exists()
    if is_go and (go := shutil.which("go", path=env.get("PATH"))):
        # Go names its tests only when verbose. The variable would hide the flags that `go env -w` has stored.
        flags = run([go, "env", "GOFLAGS"], env=env, capture_output=True, check=False).stdout
        env["GOFLAGS"] = f"{os.fsdecode(flags).strip()} -test.v=true"
    return env


def _verdict(status: int, printed: bool) -> str:
    meaning = ", which means that a command was not found (see vars.testCommand in .gtdrc)" * (status == _NOT_FOUND)
    return f"The test command exited with status {status}{meaning}{'' if printed else ' and printed no output'}."
