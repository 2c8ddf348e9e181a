"""Real test runners for the tests' private PATH, and a process whose agent writes given files."""

import os
import shutil
import subprocess
from pathlib import Path

from tests.support.player import QUICK_REVIEW, REVIEW, Player
from tests.support.repo import lacking, write_executable

INSTALLED = Path(__file__).parents[2] / ".tools/runners"
SEARCHED = os.pathsep.join([str(INSTALLED / "conda/bin"), str(INSTALLED / "node_modules/.bin"), os.environ["PATH"]])
NEEDS = {"npm": ["node"], "jest": ["node"], "vitest": ["node"], "cargo": ["rustc", "rustdoc"], "rspec": ["ruby"]}
STILL_RED = ("quick.health.escalate", "packages.item.health.escalate")


def provide(repo, *tools):
    """Put these programs on the repository's PATH, each set up to use no network."""
    repo.env |= {
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "npm_config_update_notifier": "false",
        "npm_config_offline": "true",
        "GOPROXY": "off",
        "GOTOOLCHAIN": "local",
        "GOCACHE": str(INSTALLED / "go-cache"),
        "CARGO_NET_OFFLINE": "true",
        "UV_OFFLINE": "1",
        "UV_NO_INDEX": "1",
        "UV_FIND_LINKS": str(INSTALLED / "wheels"),
    }
    for tool in set(tools).union(*(NEEDS.get(name, ()) for name in tools)):
        if not (found := shutil.which(tool, path=SEARCHED)):
            lacking(f"needs {tool}; see scripts/install-runners")
        if Path(found).with_name("rustup").exists():
            found = subprocess.check_output(["rustup", "which", tool], text=True).strip()
        # Rust calls the system's linker, which calls more.
        path = f"PATH=$PATH:{Path(found).parent}:/usr/bin " * (tool in ("rustc", "rustdoc"))
        write_executable(Path(repo.env["HOME"], "bin", tool), f'{path}exec "{found}" "$@"')


def start(repo, command, files):
    """Commit a project, whose suite leaves a line in `runs(repo)` each time that it runs."""
    repo.env["GTD_TESTCOMMAND"] = f'pwd >>"$HOME/runs"; {command}'
    repo.commit("A project", files)


def runs(repo):
    """Return the folder of each run of the suite so far."""
    path = Path(repo.env["HOME"], "runs")
    return [Path(line) for line in path.read_text().splitlines()] if path.exists() else []


def probes(repo):
    return [folder for folder in runs(repo) if folder != repo.path]


def building(repo, change, *, quick=False, fix=None):
    """Return a player whose agent builds by writing `change`, and fixes by writing `fix`."""
    builders = dict.fromkeys(("quick.building", "packages.item.building"), _writing_only(change))
    fixers = dict.fromkeys(("quick.fix", "packages.item.fix-suite"), lambda player: fix)
    player = Player(repo, moves=builders | fixers | dict.fromkeys(STILL_RED, _give_up))
    return player.enter("quick.building") if quick else player


def review(repo, change, *, quick=False, fix=None):
    """Play such a process up to its review, and return the evidence."""
    building(repo, change, quick=quick, fix=fix).until(QUICK_REVIEW if quick else REVIEW)
    return repo.engine.status().evidence


def kinds(evidence):
    return {finding.kind for finding in evidence.findings}


def _give_up(player):
    raise AssertionError(player.repo.read(player.vars["feedbackFile"]))


def _writing_only(files):
    def move(player):
        player.default()
        shutil.rmtree(player.repo.path / "built")
        return files

    return move
