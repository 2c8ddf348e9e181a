"""Measuring things side by side."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from tests.support.player import TEST_COMMAND
from tests.support.repo import Repo, link_tools, private_env

IMPORT_LINE = (sys.executable, "-c", "import typer, yaml, jinja2")

# A child's peak starts at its parent's size, so a small parent has to do the measuring.
_PEAK = """
import os, sys
pid = os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ)
_, status, usage = os.wait4(pid, 0)
open(sys.argv[1], "w").write(str(usage.ru_maxrss))
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Row(NamedTuple):
    """One figure: `ratio` times the yardstick, which should be at most `target`."""

    work: str
    ratio: float
    yardstick: str
    target: float | None
    detail: str = ""


class Bench:
    """A scratch directory with a private HOME and PATH, and how often to repeat a measurement."""

    def __init__(self, directory: Path, rounds: int) -> None:
        self.directory = directory
        self.rounds = rounds
        (directory / "tools").mkdir()
        self.env = private_env(directory / "home", link_tools(directory / "tools")) | {"GTD_TESTCOMMAND": TEST_COMMAND}

    def repo(self) -> Repo:
        """Return a new repository with one commit."""
        return Repo.create(Path(tempfile.mkdtemp(dir=self.directory / "home")) / "project", self.env)

    def times(self, works: Mapping[str, Callable[[], object]], rounds: int | None = None) -> dict[str, float]:
        """Return the median seconds of each work. They take turns, so that a busy moment slows all alike."""
        samples: dict[str, list[float]] = {name: [] for name in works}
        for _ in range(1 + (rounds or self.rounds)):
            for name, work in works.items():
                samples[name].append(seconds(work))
        return {name: statistics.median(times[1:]) for name, times in samples.items()}


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def command(repo: Repo, *argv: str) -> Callable[[], object]:
    """Return the work of running a command in a repository, where it must succeed."""
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
    return lambda: subprocess.run(argv, cwd=repo.path, env=repo.env, check=True, **quiet)


def peak_megabytes(repo: Repo, *argv: str) -> float:
    """Return the peak resident size of the largest process that a command runs, itself included."""
    report = repo.path.parent / "peak"
    command(repo, sys.executable, "-S", "-c", _PEAK, str(report), *argv)()
    return int(report.read_text()) / (1024**2 if sys.platform == "darwin" else 1024)


def milliseconds(*times: float) -> str:
    return " / ".join(f"{time * 1000:.{int(time < 0.02)}f}" for time in times) + " ms"
