"""One command at a time: in a new repository, and as the repository and the process grow."""

import os
import sys
from collections.abc import Iterator

from benchmarks import repositories
from benchmarks.repositories import building, in_review
from benchmarks.timing import IMPORT_LINE, Bench, Row, command, milliseconds
from tests.support.player import REVIEW, play_until, writing
from tests.support.repo import Repo

POLLED = ("next", "status", "land", "validate")


def rows(bench: Bench) -> Iterator[Row]:
    small, reviewed = building(bench.repo()), in_review(bench.repo())
    works = {f"`gtd {name} --json`": command(small, "gtd", name, "--json") for name in POLLED}
    works["`gtd land --json --cost=1`"] = command(small, "gtd", "land", "--json", "--cost=1")
    works["`gtd check review`"] = command(reviewed, "gtd", "check", "review", ".gtd/REVIEW.md")
    large = repositories.custom(bench, 200)
    works |= {f"`gtd {name}`, 200 states": command(large, "gtd", name, "--json") for name in POLLED}
    works |= {f"`gtd {name}`, in the review window": command(reviewed, "gtd", name, "--json") for name in POLLED}
    works["`gtd gate`, at a review"] = command(reviewed, "gtd", "gate", "--json")
    times = bench.times({"yardstick": command(small, *IMPORT_LINE), **works})
    for work in works:
        yield Row(
            work, times[work] / times["yardstick"], "the import line", 1, milliseconds(times[work], times["yardstick"])
        )


def start_up(bench: Bench) -> Iterator[Row]:
    small, idle, uncached = building(bench.repo()), bench.repo(), building(bench.repo())
    small.git("checkout", "--", "a.txt")
    idle.env["GTD_LOOP_AGENT_CMD"] = "true"
    uncached.env["XDG_CACHE_HOME"] = os.devnull
    works = {
        "`gtd next`": (command(small, "gtd", "next"), 5.5),
        "`gtd next`, with no cache": (command(uncached, "gtd", "next"), None),
        "`gtd log`": (command(small, "gtd", "log"), None),
        "`gtd log COMMIT`": (command(small, "gtd", "log", "HEAD"), None),
        "`gtd undo`": (command(small, "gtd", "undo"), None),
        "`gtd-loop`, with nothing to do": (command(idle, "gtd-loop"), None),
    }
    bare = command(small, sys.executable, "-c", "pass")
    times = bench.times({"bare": bare, **{name: work for name, (work, _) in works.items()}})
    for name, (_, target) in works.items():
        detail = milliseconds(times[name], times["bare"])
        yield Row(name, times[name] / times["bare"], "`python -c pass`", target, detail)


def growth(bench: Bench) -> Iterator[Row]:
    small = building(bench.repo())
    for commits in (50_000, 500_000):
        yield _worst(
            bench, f"{commits:,} commits", building(repositories.old(bench, commits)), small, "a new repository", 1.1
        )
    short, long = (repositories.long_process(bench, turns) for turns in (10, 1000))
    yield _worst(bench, "a process of 1,000 turns", long, short, "one of 10", 1.3)
    yield _wide(bench, "window closed", building(repositories.wide(bench, 50_000)), 1.2)
    yield _wide(bench, "window open", in_review(repositories.wide(bench, 50_000)), 2.5)


def library(bench: Bench) -> Iterator[Row]:
    sizes = {"": bench.repo(), ", 50,000 files": repositories.wide(bench, 50_000)}
    for size, repo in sizes.items():
        works = {"next": building(repo).engine.next, "status": command(repo, "git", "status")}
        times = bench.times(works, bench.rounds * (1 if size else 10))
        yield Row(
            f"warm `Engine.next()`{size}",
            times["next"] / times["status"],
            "`git status`",
            2,
            milliseconds(*times.values()),
        )


def gates(bench: Bench) -> Iterator[Row]:
    for files in (2, 2000):
        repo = bench.repo()
        made = {f"src/{number // 50}/{number}.py": f"value = {number}\n" for number in range(files)}
        play_until(repo, REVIEW, short=True, moves={"packages.item.building": writing(made)})
        works = {"`Engine.gate()`": repo.engine.gate, "`gtd gate`": command(repo, "gtd", "gate", "--json")}
        times = bench.times({"diff": command(repo, "git", "diff", "HEAD", "trunk"), **works}, bench.rounds // 3)
        for work in works:
            detail = milliseconds(times[work], times["diff"])
            yield Row(f"{work}, a review of {files:,} files", times[work] / times["diff"], "`git diff`", None, detail)


def _worst(bench: Bench, work: str, repo: Repo, small: Repo, yardstick: str, target: float) -> Row:
    pairs = [bench.times({str(at.path): command(at, "gtd", name, "--json") for at in (repo, small)}) for name in POLLED]
    big, little = max((tuple(pair.values()) for pair in pairs), key=lambda pair: pair[0] / pair[1])
    return Row(f"worst command, {work}", big / little, yardstick, target, milliseconds(big, little))


def _wide(bench: Bench, window: str, repo: Repo, target: float) -> Row:
    works = {name: command(repo, "gtd", name, "--json") for name in POLLED}
    times = bench.times({**works, "imports": command(repo, *IMPORT_LINE), "git": command(repo, "git", "status")})
    worst, imports, git = max(times[name] for name in POLLED), times["imports"], times["git"]
    work = f"worst command, 50,000 files, {window}"
    return Row(
        work, (worst - imports) / git, "`git status`, over the import line", target, milliseconds(worst, imports, git)
    )
