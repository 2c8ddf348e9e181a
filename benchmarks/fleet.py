"""Many jobs through `gtd-fleet`: their time and memory, and how long their status takes."""

import os
import resource
from collections.abc import Iterator

from benchmarks.timing import Bench, Row, command, milliseconds, peak_megabytes, seconds
from tests.support.player import AGENT_CMD
from tests.support.repo import Repo

JOBS = 32
POLLED_JOBS = 100
# For each job a worktree, and for each of its landings the least that git can be asked to do.
FLOOR = """
for ((job = 0; job < $1; job++)); do
  git worktree add -b "floor/$job" "../floor-$job"
  (cd "../floor-$job" && for ((n = 0; n < $2; n++)); do
    echo "$n" >a.txt; git status; git add -A; git commit -m "Turn $n"
  done)
done 2>&1
"""


def rows(bench: Bench) -> Iterator[Row]:
    yield from _at_once(bench)
    repo = bench.repo()
    command(repo, *_run(repo, POLLED_JOBS, AGENT_CMD), "--quick")()
    times = bench.times({name: command(repo, name, "status") for name in ("gtd-fleet", "gtd")})
    work = f"`gtd-fleet status`, {POLLED_JOBS} jobs"
    yield Row(work, times["gtd-fleet"] / times["gtd"], "`gtd status`", 3, milliseconds(*times.values()))


def _at_once(bench: Bench) -> Iterator[Row]:
    agent = f"sleep 2; {AGENT_CMD}"
    alone, together, peaks = bench.repo(), bench.repo(), []
    one = seconds(command(alone, *_run(alone, 1, agent)))
    argv, before = _run(together, JOBS, agent), _cpu_seconds()
    many = seconds(lambda: peaks.append(peak_megabytes(together, *argv)))
    cpu = _cpu_seconds() - before
    landings = [len(together.subjects(f"gtd/job{number}")) - 1 for number in range(JOBS)]
    if set(landings) != {len(alone.subjects("gtd/job0")) - 1}:
        raise RuntimeError(f"not every job got as far as the one alone: {landings}")

    plain, before = command(bench.repo(), "bash", "-c", FLOOR, "floor", str(JOBS), str(landings[0])), _cpu_seconds()
    plain()
    floor = (_cpu_seconds() - before) / (os.cpu_count() or 1)
    work = f"{JOBS} jobs of {landings[0]} landings, an agent that sleeps 2 s a turn"
    detail = f"{many:.1f} s, {cpu:.1f} s of CPU / one job {one:.1f} s / floor {floor:.1f} s"
    yield Row(work, many / max(one, floor), "one job" if one >= floor else "the CPU floor of git", 1.5, detail)
    yield Row(f"peak memory, `gtd-fleet run`, {JOBS} jobs", peaks[0], "MB", 200)


def _run(repo: Repo, jobs: int, agent: str) -> list[str]:
    """Write the sketches, and return the command that takes them all to their review."""
    repo.env["GTD_LOOP_AGENT_CMD"] = agent
    sketches = {f"../job{number}.md": "Build it.\n" for number in range(jobs)}
    repo.write(sketches)
    return ["gtd-fleet", "run", f"--jobs={JOBS}", *sketches]


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
