"""What the evidence before a review costs, beside the suite's own time; and what a large file costs a sketch."""

import os
import statistics
from collections.abc import Iterator

from benchmarks import repositories
from benchmarks.timing import Bench, Row, command, peak_megabytes, seconds
from tests.support.player import Player
from tests.support.repo import Repo

_SUITE = "python -B -m unittest discover -s tests 2>&1"
_TEST = "import unittest, calc\nclass Test(unittest.TestCase):\n    def test(self):\n        {}\n"
_PROJECT = {"calc.py": "ONE = 1\n", "tests/test_work.py": _TEST.format("sum(n * n for n in range(40_000_000))")}
_UNTESTED = {"calc.py": "ONE = 1\nTWO = 2\n"}
_TESTED = _UNTESTED | {"tests/test_two.py": _TEST.format("assert calc.TWO == 2")}


def rows(bench: Bench) -> Iterator[Row]:
    for size, repo in (("", bench.repo()), (", 50,000 files", repositories.wide(bench, 50_000))):
        repo.env |= {"GTD_TESTCOMMAND": _SUITE, "TMPDIR": str(bench.directory)}
        start = repo.commit("A project", _PROJECT)
        for work, change in (("no test changed", _UNTESTED), ("a change with a new test", _TESTED)):
            (first, *later), alone = _check_and_suite(repo, change, max(bench.rounds // 7, 1))
            yield _row(f"A check with its evidence, {work}{size}", statistics.median(later), alone)
            repo.git("reset", "-q", "--hard", start)
        if size:
            yield _row("the same, when the scratch checkout is first made", first, alone)
    yield from _large_sketch(bench.repo())


def _row(work: str, took: float, alone: float) -> Row:
    return Row(work, took / alone, "the suite", None, f"{took:.1f} / {alone:.1f} s")


def _check_and_suite(repo: Repo, change: dict[str, str], rounds: int) -> tuple[list[float], float]:
    player = Player(repo, moves={"quick.building": lambda player: player.default() or change}).enter("quick.building")
    player.step()
    check, suite = command(repo, "bash", "-c", player.engine.next().content), command(repo, "bash", "-c", _SUITE)
    checks, suites = [], []
    for _ in range(1 + rounds):
        (repo.path / ".git/gtd-probes.json").unlink(missing_ok=True)
        checks.append(seconds(check))
        suites.append(seconds(suite))
    repo.land()
    recorded = player.engine.position().turns[-1].evidence
    assert recorded, "the check gathered no evidence"
    assert not recorded.findings, recorded
    return checks, statistics.median(suites)


def _large_sketch(repo: Repo) -> Iterator[Row]:
    """Measure the commit of a sketch that holds a 200 MB file, and then its unwinding with the landing of that."""
    large = repo.path / "large.bin"
    large.write_bytes(os.urandom(200_000_000))
    commit_time, commit_peak = _measured(repo, "gtd land | bash")
    time, peak = _measured(repo, f"gtd next; ({repo.engine.next().content}\n); gtd land | bash")
    assert not large.exists(), "the sketch was not unwound"
    yield Row("Unwinding a 200 MB file", time / commit_time, "committing it", 1, f"{time:.1f} / {commit_time:.1f} s")
    yield Row("its peak memory", peak / commit_peak, "committing it", 1, f"{peak:.0f} / {commit_peak:.0f} MB")


def _measured(repo: Repo, script: str) -> tuple[float, float]:
    peaks = []
    took = seconds(lambda: peaks.append(peak_megabytes(repo, "bash", "-eo", "pipefail", "-c", script)))
    return took, peaks[0]
