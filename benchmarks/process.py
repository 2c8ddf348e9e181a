"""A whole process through `gtd-loop`: its time, and its memory beside a child that prints without end."""

import statistics
from collections.abc import Iterator

from benchmarks.repositories import building
from benchmarks.timing import Bench, Row, command, milliseconds, peak_megabytes, seconds
from tests.support.player import AGENT_CMD, MESSAGE
from tests.support.repo import Repo

FLOOR = 'for ((n = 0; n < $1; n++)); do echo "$n" >a.txt; git status; git add -A; git commit -m "Turn $n"; done'
GIGABYTE = "yes 'A line of output that goes on for about as long as those of a test runner do.' | head -c 1000000000"


def rows(bench: Bench) -> Iterator[Row]:
    for packages, way in ((2, "short"), (2, "long"), (20, "short")):
        runs, floors = [], []
        for _ in range(max(bench.rounds // 3, 1)):
            elapsed, landings = _whole_process(_with_agent(bench, AGENT_CMD, packages, short=way == "short"))
            runs.append(elapsed)
            floors.append(seconds(command(bench.repo(), "bash", "-c", FLOOR, "floor", str(landings))))
        run, floor = statistics.median(runs), statistics.median(floors)
        work = f"sketch to squash, {packages} packages, the {way} way ({landings} landings)"
        yield Row(work, run / floor, "the git floor", 5, milliseconds(run, floor))


def memory(bench: Bench) -> Iterator[Row]:
    yield Row("peak memory, `gtd next`", peak_megabytes(building(bench.repo()), "gtd", "next"), "MB", 40)
    yield Row(
        "peak memory, `gtd-loop`", peak_megabytes(_with_agent(bench, AGENT_CMD), "gtd-loop", "Build it."), "MB", 80
    )
    loud = building(_with_agent(bench, f"{GIGABYTE}; {AGENT_CMD}"))
    yield Row("the same, an agent prints 1 GB", peak_megabytes(loud, "gtd-loop", "--once"), "MB", 80)
    loud = _with_agent(bench, AGENT_CMD)
    loud.env["GTD_TESTCOMMAND"] = f"{GIGABYTE}; false"
    yield Row("the same, a red suite prints 1 GB", peak_megabytes(loud, "gtd-loop", "Build it."), "MB", 80)


def _with_agent(bench: Bench, agent: str, packages: int = 1, *, short: bool = True) -> Repo:
    repo = bench.repo()
    repo.env |= {"GTD_LOOP_AGENT_CMD": agent, "AGENT_PACKAGES": str(packages), "AGENT_SHORT": "1" * short}
    return repo


def _whole_process(repo: Repo) -> tuple[float, int]:
    elapsed = seconds(command(repo, "gtd-loop", "Build it."))
    repo.write({".gtd/REVIEW.md": repo.read(".gtd/REVIEW.md").replace("[ ]", "[x]")})
    elapsed += seconds(command(repo, "gtd-loop"))
    if repo.subjects() != [MESSAGE, "initial"]:
        raise RuntimeError(f"the process did not end in one commit: {repo.subjects()}")
    return elapsed, len(repo.engine.log().turns) + 1
