"""Repositories of given shapes and sizes."""

from collections.abc import Iterable

import yaml

from benchmarks.timing import Bench
from tests.support.player import REVIEW, play_until, sign_off
from tests.support.repo import Repo


def building(repo: Repo) -> Repo:
    """Bring a repository to an agent's turn in the bundled workflow, with an edit pending."""
    play_until(repo, "packages.item.building", packages=2)
    repo.write({"a.txt": "edited\n"})
    return repo


def in_review(repo: Repo) -> Repo:
    """Bring a repository to the review gate, with the window open and every box ticked."""
    player = play_until(repo, REVIEW, packages=2)
    repo.write(sign_off(player))
    return repo


def old(bench: Bench, commits: int) -> Repo:
    """Return a repository with a long history."""
    repo = bench.repo()
    _import(repo, (_commit(f"Change {n}", {f"log/{n % 50}.txt": f"{n}\n"}) for n in range(commits)))
    return repo


def wide(bench: Bench, files: int) -> Repo:
    """Return a repository with many files."""
    repo = bench.repo()
    _import(repo, [_commit("Add files", {f"src/{n // 100}/{n}.py": f"value = {n}\n" for n in range(files)})])
    # Files as new as the index are read again by every status, until an index is written in a later second.
    repo.bash("sleep 1; git update-index -q --really-refresh --force-write-index")
    return repo


def long_process(bench: Bench, turns: int) -> Repo:
    """Return a repository whose process has had about this many turns, with an edit pending."""
    repo = building(bench.repo())
    repo.git("checkout", "--", "a.txt")
    lap = ("packages.item.building", "packages.item.health.check", "packages.item.closing", "packages.picking")
    laps = range((turns - len(repo.subjects()) + len(lap)) // len(lap))
    moves = (f"gtd(agent): {state} → {lap[(n + 1) % len(lap)]}" for _ in laps for n, state in enumerate(lap))
    _import(
        repo, (_commit(f"{move}\n\nGtd-Cost: 0.25 model\n", {"work.txt": f"{n}\n"}) for n, move in enumerate(moves))
    )
    repo.write({"a.txt": "edited\n"})
    return repo


def custom(bench: Bench, states: int) -> Repo:
    """Return a repository at a prompt in a large workflow of its own, with an edit pending."""
    chain = {
        f"step{n}": {
            "actor": "agent",
            "label": f"Step {n}",
            "prompt": f"Do step {n} of <%= it.vars.task %>.\n<% for edge in it.edges %><%= edge.target %> <% endfor %>",
            "on": {f"A <%= it.vars.notes %>/{n}.md": "idle", "* **": f"step{n + 1}" if n + 2 < states else "idle"},
        }
        for n in range(states - 1)
    }
    idle = {"actor": "human", "message": "Begin.", "on": {"* **": "step0"}}
    machines = {"main": {"entry": "idle", "states": {"idle": idle, **chain}}}
    workflow = {"vars": {"task": "the task", "notes": "notes"}, "entry": {"default": "main"}, "machines": machines}
    repo = bench.repo()
    repo.commit("Configure", {".gtdrc": yaml.safe_dump({"workflow": workflow}, sort_keys=False)})
    repo.land({"sketch.txt": "Begin.\n"})
    repo.write({"a.txt": "edited\n"})
    return repo


def _commit(message: str, files: dict[str, str]) -> str:
    changes = "".join(f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items())
    author = "committer Benchmark <benchmark@example.invalid> 1700000000 +0000"
    return f"commit refs/heads/trunk\n{author}\ndata {len(message.encode())}\n{message}\n{changes}"


def _import(repo: Repo, commits: Iterable[str]) -> None:
    repo.git("fast-import", "--quiet", stdin=f"reset refs/heads/trunk\nfrom {repo.head}\n\n" + "".join(commits))
    repo.git("reset", "-q", "--hard")
