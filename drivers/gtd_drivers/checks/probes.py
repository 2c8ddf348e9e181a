"""Runs of the suite on code that is not in the working tree: each only once, and all within a budget."""

import hashlib
import json
import math
import time
from collections.abc import Mapping, Sequence
from functools import cached_property

import gtd
from gtd_drivers.checks.check import Check
from gtd_drivers.checks.scratch import ScratchCheckout
from gtd_drivers.checks.suite import SuiteResult
from gtd_drivers.checks.trees import Blob, Changes, differences, overlay
from gtd_drivers.system.files import write_atomically
from gtd_drivers.system.git import Git

_REMEMBERED = 32
_REMEMBERED_REPORT_LENGTH = 1000


class Probes:
    """Probes for the process of a check. Close it, to let go of the scratch checkout."""

    def __init__(self, check: Check) -> None:
        self.check = check
        self.deadline = math.inf
        self._scratch: ScratchCheckout | None = None
        self._record = check.git_dir / "gtd-probes.json"

    @cached_property
    def position(self) -> "gtd.Position":
        return self._engine.position()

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

    def changed_by(self, tree: str) -> dict[str, Blob]:
        """Return all that this tree has changed since the start."""
        return {path: new for path, (_, new) in self.changes(self.position.start, tree).items()}

    def run(self, files: Mapping[str, Blob], *, lend: Sequence[str] = (), base: str | None = None) -> SuiteResult:
        """Test the start commit, or `base`, with `files` laid over it; raise TimeoutError at the deadline."""
        check, base = self.check, base or self.position.start
        key = hashlib.sha256(json.dumps([base, sorted(files.items()), check.suite.command, lend]).encode()).hexdigest()
        if key not in self._results:
            if time.monotonic() >= self.deadline:
                raise TimeoutError
            self._scratch = self._scratch or ScratchCheckout(check.git, check.tip, self.deadline)
            lent = [*check.ignored.files_to_lend(self.began), *lend]
            self._scratch.check_out(overlay(check.git, base, files), check.ignored.folders_to_lend(), lent)
            self._results[key] = self._scratch.suite(check.suite).run(deadline=self.deadline)
        return self._results[key]

    def was_red_at(self, commit: str, now: SuiteResult) -> bool:
        """Say whether the suite, which is red `now`, was red at this commit already."""
        then = self.run({}, base=commit)
        # If it reaches its tests in the worktree and none in the scratch checkout, it has only failed to run there.
        return not then.green and bool(then.counts or not now.counts)

    def without_ignored_sources(self, tree: str) -> SuiteResult | None:
        """Return a red result if the tree passes only with source files that are new and that git ignores."""
        if not (sources := self.check.ignored.sources_newer_than(self.began)):
            return None
        files = self.changed_by(tree)
        without = self.run(files)
        if not (without.green or self.run(files, lend=sources).green):
            return None
        self.remember()
        if without.green:
            return None
        report = (
            "The tests pass here, but would fail in a clone. They need new files that git ignores:"
            f"{gtd.rows(_with_rules(self.check.git, sources))}\n\n"
            f"Narrow the rule, or move the files. Without them:\n\n{without.report}"
        )
        return without._replace(report=report)

    def remember(self) -> None:
        """Keep the results for later checks; call it once a green one has shown that the suite can run there."""
        latest = list(self._results.items())[-_REMEMBERED:]
        brief = {key: result._replace(report=result.report[-_REMEMBERED_REPORT_LENGTH:]) for key, result in latest}
        write_atomically(self._record, json.dumps(brief))

    def close(self) -> None:
        if self._scratch:
            self._scratch.close()

    @cached_property
    def _engine(self) -> "gtd.Engine":
        return gtd.Engine(self.check.git.directory, self.check.git.env, one_shot=True, cached=True)

    @cached_property
    def _results(self) -> dict[str, SuiteResult]:
        remembered = json.loads(self._record.read_bytes()) if self._record.exists() else {}
        return {key: _result(*fields) for key, fields in remembered.items()}


def _with_rules(git: Git, ignored: Sequence[str]) -> list[str]:
    listed = git("check-ignore", "-vz", "--stdin", stdin="\0".join(ignored)).split("\0")
    return [
        f"{path}, by the rule {rule} in line {line} of {file}"
        for file, line, rule, path in zip(*(listed[field::4] for field in range(4)), strict=False)
    ]


def _result(status: int, report: str, counts: list[int] | None, failing: list[str]) -> SuiteResult:
    return SuiteResult(status, report, gtd.Counts(*counts) if counts else None, tuple(failing))
