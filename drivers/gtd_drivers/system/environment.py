"""The environment that a driver's children run in."""

import hashlib
import os
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path

_GIT_LOCATIONS = frozenset({"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"})


def without_git_locations(env: Mapping[str, str]) -> dict[str, str]:
    """Leave out the variables that would point git at another repository than its working directory."""
    return {name: value for name, value in env.items() if name not in _GIT_LOCATIONS}


def child_env(env: Mapping[str, str], worktree: Path, git_dir: Path) -> dict[str, str]:
    """Return the environment for every child that a driver runs in this worktree."""
    # A child that sees herdr's variables would take the pane over from us.
    kept = {name: value for name, value in without_git_locations(env).items() if not name.startswith("HERDR_")}
    path = _path_to_this_gtd(env.get("PATH", os.defpath), git_dir)
    markers = worktree_marker(git_dir), repository_marker(_common_dir(git_dir))
    return kept | {"PWD": str(worktree), "PATH": path} | dict.fromkeys(markers, "1")


def worktree_marker(git_dir: Path) -> str:
    """Return the variable by which the children of any driver in this worktree are known."""
    return f"GTD_WORKTREE_{_digest(git_dir)}"


def repository_marker(common_dir: Path) -> str:
    """Return the variable by which the children of any driver in this repository are known."""
    return f"GTD_REPOSITORY_{_digest(common_dir)}"


def _digest(directory: Path) -> str:
    return hashlib.sha256(bytes(directory.resolve())).hexdigest()[:16]


def _common_dir(git_dir: Path) -> Path:
    pointer = git_dir / "commondir"
    return git_dir / os.fsdecode(pointer.read_bytes().rstrip(b"\n")) if pointer.exists() else git_dir


def _path_to_this_gtd(path: str, git_dir: Path) -> str:
    found = shutil.which("gtd", path=path)
    if found and Path(found).resolve() == Path(sysconfig.get_path("scripts"), "gtd").resolve():
        return path
    # A directory of its own: putting our virtual environment on PATH would shadow the project's python and pytest.
    launcher = git_dir / "gtd-bin" / "gtd"
    program = "import sys; from gtd.cli import main; sys.argv[0] = 'gtd'; sys.exit(main())"
    script = os.fsencode(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-P", "-c", program])} "$@"\n')
    if not (launcher.is_file() and launcher.read_bytes() == script):
        launcher.parent.mkdir(exist_ok=True)
        launcher.write_bytes(script)
    launcher.chmod(0o755)
    return f"{launcher.parent}{os.pathsep}{path}"
