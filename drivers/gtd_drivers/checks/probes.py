"""Runs of the suite on code that is not in the working tree: each only once, and all within a budget."""

import hashlib
import json
import math
import time
from collections.abc import Mapping, Sequence
from functools import cached_property

import gtd
from gtd_drivers.checks.check import Check
from gtd_drivers.checks.scratch import Scratch
from gtd_drivers.checks.suite import Result
from gtd_drivers.checks.trees import Blob, Changes, differences, overlay
from gtd_drivers.system.files import write_atomically

_REMEMBERED = 32
_REMEMBERED_REPORT_LENGTH = 1000


class Probes:
    """Probes for the process of a check. Close it, to remove the scratch checkout."""

    def __init__(self, check: Check) -> None:
        self.check = check
        self.deadline = math.inf
        self._scratch: Scratch | None = None
        self._record = check.git_dir / "gtd-probes.json"

    @cached_property
    def position(self) -> "gtd.Position":
        return self._engine.status().position

    @cached_property
    def states(self) -> "Mapping[str, gtd.State]":
        return self._engine.config().workflow.states

    @cached_property
    def began(self) -> int:
        """When the process began, in nanoseconds."""
        commit = self.position.turns[0].commit if self.position.turns else None
        if not commit:
            return time.time_ns()
        # A commit's own date is in whole seconds, and can be set to anything.
        loose = self._engine.common_dir / "objects" / commit.id[:2] / commit.id[2:]
        return loose.stat().st_mtime_ns if loose.exists() else (commit.time + 1) * 10**9

    def changes(self, old: str, new: str) -> Changes:
        return differences(self.check.git, old, new, self.check.steering)

    def whole(self, tree: str) -> dict[str, Blob]:
        """Return all that this tree has changed since the start."""
        return {path: new for path, (_, new) in self.changes(self.position.start, tree).items()}

    def run(self, files: Mapping[str, Blob], *, lend: Sequence[str] = (), base: str | None = None) -> Result:
        """Test the start commit, or `base`, with `files` laid over it; raise TimeoutError at the deadline."""
        check, base = self.check, base or self.position.start
        key = hashlib.sha256(json.dumps([base, sorted(files.items()), check.suite.command, lend]).encode()).hexdigest()
        if key not in self._results:
            if time.monotonic() >= self.deadline:
                raise TimeoutError
            self._scratch = self._scratch or Scratch(check.git, check.tip)
            lent = [*check.ignored.older_than(self.began), *lend]
            self._scratch.check_out(overlay(check.git, base, files), check.ignored.dependencies, lent)
            self._results[key] = self._scratch.suite(check.suite).run(deadline=self.deadline)
        return self._results[key]

    def remember(self) -> None:
        """Keep the results for later checks; call it once a green one has shown that the suite can run there."""
        latest = list(self._results.items())[-_REMEMBERED:]
        brief = {key: result._replace(report=result.report[-_REMEMBERED_REPORT_LENGTH:]) for key, result in latest}
        write_atomically(self._record, json.dumps(brief))

    def close(self) -> None:
        if self._scratch:
            self._scratch.remove()

    @cached_property
    def _engine(self) -> "gtd.Engine":
        return gtd.Engine(self.check.git.directory, self.check.git.env, one_shot=True)

    @cached_property
    def _results(self) -> dict[str, Result]:
        remembered = json.loads(self._record.read_bytes()) if self._record.exists() else {}
        return {key: _result(*fields) for key, fields in remembered.items()}


def _result(status: int, report: str, counts: list[int] | None, failing: list[str]) -> Result:
    return Result(status, report, gtd.Counts(*counts) if counts else None, tuple(failing))
