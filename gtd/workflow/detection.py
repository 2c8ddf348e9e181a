"""What a project's own files say about how it is tested and formatted."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from gtd.text import read_file

FALLBACK = "npm test"
PYTHON_PROJECT = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile")
PYTEST_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini")
PYTHON_RUNNERS = {"uv.lock": "uv run", "poetry.lock": "poetry run", "pdm.lock": "pdm run", "Pipfile.lock": "pipenv run"}
NODE_RUNNERS = {"pnpm-lock.yaml": "pnpm test", "yarn.lock": "yarn test", "bun.lock": "bun run test"}
MAKE_TARGET = rb"(?m)^(?=[\w. -]*+::?(?![:=]))(?:[\w.-]++ ++)*test[ :]"


class ProjectFiles(Protocol):
    """A project's files, on disk or in a commit."""

    def names(self, directory: str) -> Sequence[str]:
        """Return the entries of a directory ("" is the root), or none if it is absent."""

    def read(self, path: str) -> bytes | None:
        """Return a file's bytes, or None if it is absent."""


class DirectoryFiles:
    """The files under a directory on disk."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def names(self, directory: str) -> Sequence[str]:
        path = self._path / directory
        return sorted(os.listdir(path)) if path.is_dir() else ()

    def read(self, path: str) -> bytes | None:
        return read_file(self._path / path)


def detect_test_command(files: ProjectFiles) -> str:
    """Return the command that runs the project's tests; evidence of tests counts for more than a manifest alone."""
    root = frozenset(files.names(""))
    if _has_python_tests(files, root):
        return _pytest(files, root)
    if "package.json" in root and _has_test_script(files):
        return next((command for lock, command in NODE_RUNNERS.items() if lock in root), FALLBACK)
    if "Cargo.toml" in root:
        return "cargo test"
    if "go.mod" in root:
        return "go test ./..."
    makefile = next((name for name in ("GNUmakefile", "makefile", "Makefile") if name in root), None)
    if makefile and re.search(MAKE_TARGET, files.read(makefile) or b""):
        return "make test"
    return _pytest(files, root) if root.intersection(PYTHON_PROJECT) else FALLBACK


def detect_formatter(files: ProjectFiles) -> str | None:
    """Return a mode's `format` command for the Markdown formatter that the project already has, if any."""
    root = frozenset(files.names(""))
    configured = any(name.startswith((".prettierrc", "prettier.config.")) for name in root)
    if b'"prettier"' in (files.read("package.json") or b"") or (configured and "package.json" in root):
        return "npx --no-install prettier --write <%= it.file | quote %>"
    if configured:
        return "prettier --write <%= it.file | quote %>"
    if root.intersection(("dprint.json", "dprint.jsonc", ".dprint.json", ".dprint.jsonc")):
        return "dprint fmt --allow-no-files <%= it.file | quote %>"
    if ".mdformat.toml" in root or b"mdformat" in (files.read("pyproject.toml") or b""):
        return f"{_python_runner(root)} mdformat <%= it.file | quote %>".lstrip()
    return None


def _has_python_tests(files: ProjectFiles, root: frozenset[str]) -> bool:
    names = [*root, *(name for directory in ("tests", "test") if directory in root for name in files.names(directory))]
    return (
        "pytest.ini" in root
        or any(name == "conftest.py" or re.fullmatch(r"test_.*\.py|.*_test\.py", name) for name in names)
        or any(b"pytest" in (files.read(name) or b"") for name in PYTEST_SETTINGS if name in root)
    )


def _has_test_script(files: ProjectFiles) -> bool:
    # `npm init` writes a script that only says that there are no tests.
    return bool(re.search(rb'"test"\s*:\s*"(?!echo \\"Error: no test)', files.read("package.json") or b""))


def _python_runner(root: frozenset[str]) -> str:
    return next((runner for lock, runner in PYTHON_RUNNERS.items() if lock in root), "")


def _pytest(files: ProjectFiles, root: frozenset[str]) -> str:
    """Return plain `pytest`, which is found however it was installed, after what this project needs to run it."""
    runner = _python_runner(root)
    ignored = files.read(".gitignore") or b""
    words = []
    if not runner:
        # A commit does not hold the project's virtual environment, but its .gitignore names it.
        found = [name for name in (".venv", "venv") if re.search(rf"(?m)^/?{re.escape(name)}/?\s*$".encode(), ignored)]
        words += ['PATH="' + "".join(f"$PWD/{name}/bin:" for name in found) + '$PATH"'] if found else []
    if not (runner and b"[build-system]" in (files.read("pyproject.toml") or b"")):
        src_layout = "src" in root and "__init__.py" not in files.names("src")
        words.append("PYTHONPATH=src:." if src_layout else "PYTHONPATH=.")
    if not re.search(rb"__pycache__|\*\.py[c\[]", ignored):
        # Bytecode that git does not ignore would be a pending change after every run.
        words.append("PYTHONDONTWRITEBYTECODE=1")
    return " ".join(filter(None, [*words, runner, "pytest"]))
