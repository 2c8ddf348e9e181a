"""One command at a time: in a new repository, and as the repository and the process grow."""

from collections.abc import Iterator

from benchmarks import repositories
from benchmarks.repositories import building, in_review
from benchmarks.timing import IMPORT_LINE, Bench, Row, command, milliseconds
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
    times = bench.times({"yardstick": command(small, *IMPORT_LINE), **works})
    for work in works:
        yield Row(
            work, times[work] / times["yardstick"], "the import line", 1, milliseconds(times[work], times["yardstick"])
        )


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
