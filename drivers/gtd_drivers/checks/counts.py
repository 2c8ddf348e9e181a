"""Reads how many tests passed, and which failed, from what the usual runners print."""

import re
from collections import Counter

import gtd

_MAX_NAMES = 50
_MAX_LINE_BYTES = 4096
COLOURS = rb"\x1b\[[0-9;?]*[A-Za-z]"

_WORDS = {
    "passed": ("passed", "pass", "PASS", "xpassed"),
    "failed": ("failed", "fail", "FAIL", "failure", "failures", "error", "errors", "cancelled"),
    "skipped": ("skipped", "SKIP", "ignored", "pending", "todo", "xfailed", "expected failures", "expected fail"),
}
_TOTALS = ("example", "examples", "Ran")
_NUMBER_FIRST = r"(?P<number>\d+) (?P<word>(?:expected )?\w+)"
_WORD_FIRST = r"(?P<word>(?:expected )?\w+)[ =](?P<number>\d+)"
_EACH_LINE = r"(?P<word>PASS|FAIL|SKIP)(?P<number>)"
_PYTEST_FIRST = r"\d+ (?:x?passed|x?failed|skipped|deselected|errors?|warnings?)"

# For each runner: the lines of its summary, and how numbers are written in them.
_SUMMARIES = {
    "pytest": (rf"=* ?(?:no tests ran|{_PYTEST_FIRST}(?:, \d+ [a-z ]+)*) in \d[\d.]*(?:s| seconds)\b", _NUMBER_FIRST),
    "unittest": (r"Ran \d+(?= tests? in \d)|(?:OK|FAILED) \([a-z ]+=\d.*\)$", _WORD_FIRST),
    "node": (r"(?:#|ℹ) (?:pass|fail|cancelled|skipped|todo) \d+$", _WORD_FIRST),
    "jest": (r"Tests: +\d.* total$", _NUMBER_FIRST),
    "vitest": (r" *Tests  +\d.* \(\d+\)$", _NUMBER_FIRST),
    "go": (r" *--- (?:PASS|FAIL|SKIP)(?=: )", _EACH_LINE),
    "cargo": (r"test result: \w+\. \d+ passed.*", _NUMBER_FIRST),
    "rspec": (r"\d+ examples?, \d+ failures?(?:, \d+ pending)?", _NUMBER_FIRST),
}
_FAILURES = (
    r"(?:FAILED|ERROR) ([^\s(].*?)(?: - .*)?$",  # pytest
    r"(?:FAIL|ERROR): (\w+ \(.*\))",  # unittest
    r" *not ok \d+ - (?!.* # TODO)(.+)",  # node:test, as TAP
    r" *✖ (.+) \([\d.]+ms\)$",  # node:test
    r"  ● (?!Console$)(.+)",  # jest
    r" FAIL  (.+)",  # vitest
    r" *--- FAIL: (\S+)",  # go
    r"---- (.+) stdout ----$",  # cargo
    r"rspec (\S+ # .+)",
)
_SUMMARY = "|".join(f"(?P<{runner}>{lines})" for runner, (lines, _) in _SUMMARIES.items())


class Tally:
    """A sink for a suite's output, which adds up the summaries of all runners in it."""

    def __init__(self) -> None:
        self.failing: list[str] = []
        self._numbers: dict[str, Counter[str]] = {}
        self._unfinished = b""

    def __call__(self, chunk: bytes) -> None:
        lines, _, rest = (self._unfinished + chunk).rpartition(b"\n")
        self._unfinished = rest[:_MAX_LINE_BYTES]
        if lines:
            self._read("\n" + re.sub(COLOURS, b"", lines).replace(b"\r", b"").decode(errors="replace"))

    @property
    def counts(self) -> gtd.Counts | None:
        """How many tests passed, failed and were skipped; None if no runner that we know has said."""
        if not self._numbers:
            return None
        return gtd.Counts(*map(sum, zip(*map(_counts, self._numbers.values()), strict=True)))

    def _read(self, text: str) -> None:
        for line in re.finditer(f"\n(?:{_SUMMARY})", text, re.MULTILINE):
            runner = str(line.lastgroup)
            numbers = self._numbers.setdefault(runner, Counter())
            for found in re.finditer(_SUMMARIES[runner][1], line[0]):
                numbers[found["word"]] += int(found["number"] or 1)
        if len(self.failing) < _MAX_NAMES:
            names = ("".join(groups)[:200] for groups in re.findall(f"\n(?:{'|'.join(_FAILURES)})", text, re.MULTILINE))
            self.failing = list(dict.fromkeys([*self.failing, *names]))[:_MAX_NAMES]


def _counts(numbers: Counter[str]) -> gtd.Counts:
    passed, failed, skipped = (sum(numbers[word] for word in words) for words in _WORDS.values())
    if total := sum(numbers[word] for word in _TOTALS):
        # Subtests can make more failures than there are tests.
        passed = max(total - failed - skipped, 0)
    return gtd.Counts(passed, failed, skipped)
