"""What the evidence before a review costs, beside the suite's own time."""

import statistics
from collections.abc import Iterator

from benchmarks import repositories
from benchmarks.timing import Bench, Row, command, seconds
from tests.support.player import Player
from tests.support.repo import Repo

_SUITE = "python -B -m unittest discover -s tests"
_TEST = "import unittest, calc\nclass Test(unittest.TestCase):\n    def test(self):\n        {}\n"
_PROJECT = {"calc.py": "ONE = 1\n", "tests/test_work.py": _TEST.format("sum(n * n for n in range(40_000_000))")}
_UNTESTED = {"calc.py": "ONE = 1\nTWO = 2\n"}
_TESTED = _UNTESTED | {"tests/test_two.py": _TEST.format("assert calc.TWO == 2")}


def rows(bench: Bench) -> Iterator[Row]:
    for size, repo in (("", bench.repo()), (", 50,000 files", repositories.wide(bench, 50_000))):
        repo.env["GTD_TESTCOMMAND"] = _SUITE
        start = repo.commit("A project", _PROJECT)
        for work, change in (("no test changed", _UNTESTED), ("a change with a new test", _TESTED)):
            yield _row(f"A check with its evidence, {work}{size}", repo, change, max(bench.rounds // 7, 1))
            repo.git("reset", "-q", "--hard", start)


def _row(work: str, repo: Repo, change: dict[str, str], rounds: int) -> Row:
    player = Player(repo, moves={"quick.building": lambda player: player.default() or change}).enter("quick.building")
    player.step()
    check, suite = command(repo, "bash", "-c", player.engine.next().content), command(repo, "bash", "-c", _SUITE)
    checks, suites = [], []
    for _ in range(rounds):
        (repo.path / ".git/gtd-probes.json").unlink(missing_ok=True)
        checks.append(seconds(check))
        suites.append(seconds(suite))
    repo.land()
    recorded = player.engine.status().position.turns[-1].evidence
    assert recorded, "the check gathered no evidence"
    assert not recorded.findings, recorded
    took, alone = statistics.median(checks), statistics.median(suites)
    return Row(work, took / alone, "the suite", None, f"{took:.1f} / {alone:.1f} s")
