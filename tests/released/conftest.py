"""The last release, taken from this repository's history, so that what it stores is made by its own code."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.repo import lacking, write_executable

COMMIT = "50856d5"
COMMANDS = {"gtd": "gtd.cli", "gtd-loop": "gtd_drivers.cli", "gtd-fleet": "gtd_drivers.fleet.cli"}
FOLDERS = (".", "drivers", "herdr", "install_briefing")


class Release:
    def __init__(self, path):
        self.path = path
        self.agent = f"bash '{path}/tests/support/agent.sh'"
        for name, module in COMMANDS.items():
            write_executable(
                path / "bin" / name, f"#!{sys.executable}\nfrom {module} import main\nraise SystemExit(main())\n"
            )

    def env(self, env):
        """Return an environment in which gtd's commands and packages are the release's."""
        packages = os.pathsep.join(str(self.path / folder) for folder in FOLDERS)
        return env | {"PATH": f"{self.path / 'bin'}{os.pathsep}{env['PATH']}", "PYTHONPATH": packages}

    def run(self, repo, *argv, **env):
        return repo.run(*argv, env=self.env(repo.env) | env)


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    path = tmp_path_factory.mktemp("release")
    archive = subprocess.run(
        ["git", "archive", COMMIT], cwd=Path(__file__).parents[2], capture_output=True, check=False
    )
    if archive.returncode:
        lacking(f"needs commit {COMMIT}, which `git fetch --unshallow` brings")
    subprocess.run(["tar", "-x", "-C", path], input=archive.stdout, check=True)
    return Release(path)
