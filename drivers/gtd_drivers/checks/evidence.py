"""What a green run does not show: how the change has treated the tests themselves."""

import re
import time
from collections.abc import Iterator, Sequence

import gtd
from gtd_drivers.checks.probes import Probes
from gtd_drivers.checks.split import SplitChange, holds_tests, split, starter_scripts
from gtd_drivers.checks.suite import SuiteResult

_NAMED = 5
_QUOTED_LENGTH = 200
_DEFAULT_SECONDS = "600"
# Such a command says the same of any tests, so a probe could tell nothing.
_RUNS_NO_TESTS = r"\s*(true|:|exit 0|(test|\[|echo) [^;&|$`\n]*)\s*"


def gather(probes: Probes, tree: str, result: SuiteResult | None) -> gtd.Evidence:
    """Return the evidence about a tree that has passed the suite: with `result`, or in the last run on record."""
    return _Inquiry(probes, tree, result).evidence()


class _Inquiry:
    def __init__(self, probes: Probes, tree: str, result: SuiteResult | None) -> None:
        self._probes, self._tree = probes, tree
        self._position = probes.position
        self._command = probes.check.suite.command
        digest = gtd.command_digest(self._command)
        self._runs = {
            turn.commit.id: turn.run for turn in self._position.turns if turn.run and turn.run.command == digest
        }
        self._scripts = starter_scripts(probes.check.git, self._position.start, self._command)
        self._change = self._split(self._position.start, tree)
        self._baseline = self._run_at_start()
        self._before = self._baseline.counts if self._baseline else None
        latest = result or next(reversed(self._runs.values()), None)
        self._after = latest.counts if latest else None

    def evidence(self) -> gtd.Evidence:
        findings = [*self._probed_within_budget(), *self._fewer_tests(), *self._changed_by_fixes(), *self._flaky()]
        return gtd.Evidence(True, tuple(findings), self._before, self._after)

    def _split(self, old: str, new: str) -> SplitChange:
        return split(self._probes.check.git, self._probes.changes(old, new), self._position.is_test, self._scripts)

    def _run_at_start(self) -> gtd.Run | None:
        first = next(iter(self._runs), None)
        return self._runs[first] if first and not self._probes.changes(self._position.start, first) else None

    def _probed_within_budget(self) -> Iterator[gtd.EvidenceFinding]:
        if not self._change.tests or re.fullmatch(_RUNS_NO_TESTS, self._command):
            return
        seconds = self._position.vars.get("evidenceSeconds", _DEFAULT_SECONDS).strip()
        if not re.fullmatch(r"\d+(\.\d+)?", seconds):
            yield self._not_established(f'evidenceSeconds is "{seconds}", which is not a number of seconds.')
            return
        self._probes.deadline = time.monotonic() + float(seconds)
        try:
            yield from self._probed()
        except TimeoutError:
            yield self._not_established(f"the runs did not fit into {seconds} s (the var evidenceSeconds).")
        except (gtd.RepositoryError, OSError) as error:
            yield self._not_established(f"a scratch checkout could not be made: {error}")

    def _probed(self) -> Iterator[gtd.EvidenceFinding]:
        """Run the old tests on the new code. Then run a control if they fail, or else the new tests on the old code."""
        if not self._change.code and self._baseline and self._baseline.green:
            return
        old = self._probes.run(self._change.code)
        if old.green:
            self._before = self._before or old.counts
        elif any(old.counts or ()) or self._had_tests():
            yield self._old_tests_fail(old)
            return
        if self._change.changes_behaviour and self._change.written_tests:
            new = self._probes.run(self._change.tests)
            yield from self._proves_nothing(new)
            # With no tests at the start, nothing may have shown yet that the suite runs there.
            if not (old.green or new.green or new.counts):
                yield from self._control()
        if old.green:
            self._probes.remember()

    def _had_tests(self) -> bool:
        if self._baseline and self._baseline.green:
            return True
        paths = self._probes.check.git.names("ls-tree", "-rz", "--name-only", self._position.start)
        named = set(paths).intersection(self._change.written_tests)
        return bool(named) or any(self._position.is_test(path) and holds_tests(path) for path in paths)

    def _control(self) -> list[gtd.EvidenceFinding]:
        """Run the code that has passed in the worktree, and return a finding if it fails in the scratch checkout."""
        control = self._probes.run(self._probes.changed_by(self._tree))
        why = f"the suite fails in a scratch checkout even with nothing put back. {_cause(control)}"
        return [] if control.green else [self._not_established(why)]

    def _old_tests_fail(self, old: SuiteResult) -> gtd.EvidenceFinding:
        """Return what a failure of the old tests means, which depends on whether the suite can pass there at all."""
        # The start makes the better control while its counts are unknown, but it may have been red all along.
        if not self._baseline and (start := self._probes.run({})).green:
            self._before = start.counts
        elif failed := self._control():
            return failed[0]
        self._probes.remember()
        # A new file of tests hides a failure far less often than an edit does.
        edited = [path for path in self._change.tests if path not in self._change.new_tests]
        paths = tuple(edited or self._change.tests)
        text = f"The tests as they were at the start fail on the new code. {_cause(old)}"
        return gtd.EvidenceFinding(
            "old-tests-fail", paths, f"{text} The suite passes with the edits to {_named(paths)}."
        )

    def _proves_nothing(self, new: SuiteResult) -> Iterator[gtd.EvidenceFinding]:
        # Tests that stand in a new source file are not there to be run.
        if new.green and not (new.counts and self._after and sum(new.counts) < sum(self._after)):
            paths = tuple(self._change.written_tests)
            text = f"The changed tests ({_named(paths)}) pass on the old code too: they do not show the change."
            yield gtd.EvidenceFinding("tests-prove-nothing", paths, text)

    def _not_established(self, why: str) -> gtd.EvidenceFinding:
        text = f"The changed tests were not compared with the old ones: {why}"
        return gtd.EvidenceFinding("not-established", tuple(self._change.tests), text)

    def _fewer_tests(self) -> Iterator[gtd.EvidenceFinding]:
        before, after = self._before, self._after or gtd.Counts(0, 0, 0)
        if before and (after.passed < before.passed or after.skipped > before.skipped or after.failed > before.failed):
            now = _in_words(after) if self._after else "the suite reports no tests"
            yield gtd.EvidenceFinding(
                "fewer-tests", tuple(self._change.tests), f"At the start {_in_words(before)}. Now {now}."
            )

    def _changed_by_fixes(self) -> Iterator[gtd.EvidenceFinding]:
        paths: dict[str, None] = {}
        for turn in self._position.turns:
            if (state := self._probes.states.get(turn.source)) and "fix" in state.flags:
                parent = turn.commit.parents[0]
                fix = self._split(parent, turn.commit.id)
                # New tests hide nothing from the probe of the old ones, but could hide a failure of this process's own.
                harmless = fix.new_tests and not self._split(self._position.start, parent).tests
                if changed := [path for path in fix.tests if not (harmless and path in fix.new_tests)]:
                    not_undone = self._split(parent, self._tree).tests
                    paths |= dict.fromkeys(path for path in changed if path in not_undone)
        if paths:
            yield gtd.EvidenceFinding(
                "fix-changed-tests", tuple(paths), f"A fix changed the test side: {_named([*paths])}."
            )

    def _flaky(self) -> Iterator[gtd.EvidenceFinding]:
        """Look for code that was red and then green. At a gate, a person may have mended what was outside it."""
        red: dict[str, str] = {}
        flaked = False
        for turn in self._position.turns:
            if (state := self._probes.states.get(turn.source)) and state.kind == "message":
                red.clear()
            elif (run := self._runs.get(turn.commit.id)) and run.green:
                flaked |= run.code in red
            elif run:
                red[run.code] = turn.commit.id
        if flaked or any(not self._probes.changes(commit, self._tree) for commit in red.values()):
            yield gtd.EvidenceFinding(
                "flaky", (), "The tests failed and then passed on the same code, so one of them may be flaky."
            )


def _cause(result: SuiteResult) -> str:
    if result.failing:
        return f"Failing: {_named(result.failing)}."
    lines = result.report.strip().splitlines() or [""]
    silent = lines[-1].startswith("$ ")
    return lines[0] if silent else f'The output ends with "{lines[-1].strip()[:_QUOTED_LENGTH]}".'


def _named(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED} more" if len(names) > _NAMED else "")


def _in_words(counts: gtd.Counts) -> str:
    failed = f", {counts.failed} failed" if counts.failed else ""
    return f"{counts.passed} passed{failed} and {counts.skipped} {'was' if counts.skipped == 1 else 'were'} skipped"
