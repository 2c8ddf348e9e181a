"""How a Python project is tested."""

import re
from collections.abc import Iterator
from itertools import islice

from gtd.text import quote
from gtd.workflow.detection.folders import Folder, Suite, is_named
from gtd.workflow.detection.tools import make

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile", "pytest.ini", "tox.ini")
SETTINGS = ("pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini", "tox.toml")
RUNNERS = {"uv.lock": "uv run", "poetry.lock": "poetry run", "pdm.lock": "pdm run", "Pipfile.lock": "pipenv run"}
TEST_FOLDERS = ("tests", "test")
PYTEST_FILES = r"test_.*\.py|.*_test\.py"


def python(folder: Folder) -> Suite | None:
    declared = _is_project(folder)
    # With no manifest, a folder below the root counts only if it has a folder of tests and is no package.
    if not declared and folder.path and (folder.has("__init__.py") or not folder.has(*TEST_FOLDERS)):
        return None
    if not declared and any(map(_is_project, folder.lineage)):
        return None
    has_tests = any(_test_files(folder, PYTEST_FILES))
    if not declared and not has_tests and not folder.has("conftest.py"):
        return None
    if not _uses_pytest(folder) and (suite := make(folder) or _django(folder) or _tox(folder)):
        has_tests = has_tests or any(_test_files(folder, r"tests?\.py"))
        return Suite(_command(folder, suite.command), has_tests, suite.covers)
    paths = re.search(r"(?m)^\s*testpaths\s*=(.*(?:\n[ \t].*)*)", folder.text(*SETTINGS))
    return Suite(
        _command(folder, "pytest", imports=True),
        has_tests or bool(paths),
        lambda below: is_named(below, paths[1]) if paths else not below.has(*RUNNERS),
    )


def runner(folder: Folder) -> str:
    """Return the words that run a command in the project's locked environment, if it has one."""
    own = (words for lock, words in RUNNERS.items() if folder.has(lock))
    shared = ("uv run" for above in folder.lineage if above.has("uv.lock") and _is_uv_workspace(above))
    return next(own, "") or next(shared, "")


def _is_project(folder: Folder) -> bool:
    return folder.has(*MANIFESTS, "tox.toml", "manage.py")


def _is_uv_workspace(folder: Folder) -> bool:
    return "[tool.uv.workspace]" in folder.text("pyproject.toml")


def _test_files(folder: Folder, pattern: str) -> Iterator[tuple[Folder, str]]:
    def is_own(below: Folder) -> bool:
        if any(at.name in TEST_FOLDERS for at in below.lineage):
            return True
        return not _is_project(below) and (_is_project(folder) or below.has("__init__.py"))

    return ((at, name) for at in folder.walk(4, is_own) for name in at.matching(pattern))


def _uses_pytest(folder: Folder) -> bool:
    manifests = {*MANIFESTS, *SETTINGS, *folder.matching(r".*requirements.*\.(?:txt|in)|(?:GNUm|[Mm])akefile")}
    requirements = folder / "requirements"
    return (
        any(at.has("pytest.ini", "conftest.py") for at in (folder, *(folder / name for name in TEST_FOLDERS)))
        or "pytest" in folder.text(*manifests).replace(".pytest_cache", "")
        or "pytest" in requirements.text(*requirements.matching(r".*\.(?:txt|in)"))
        or any("import pytest" in at.text(name) for at, name in islice(_test_files(folder, PYTEST_FILES), 5))
    )


def _django(folder: Folder) -> Suite | None:
    return Suite("python3 manage.py test") if "django" in folder.text("manage.py").lower() else None


def _tox(folder: Folder) -> Suite | None:
    settings = folder.text(*SETTINGS)
    # Where all environments share their commands, one is enough, and it needs no other version of Python.
    if re.search(r"(?m)^\[(?:testenv|(?:tool\.tox\.)?env_run_base)\]\n(?:(?!\[).*\n)*?commands\s*=", settings):
        return Suite("tox -e py")
    has_tox = folder.has("tox.toml") or re.search(r"(?m)^\[(?:testenv|tool\.tox)", settings)
    return Suite("tox") if has_tox else None


def _command(folder: Folder, command: str, *, imports: bool = False) -> str:
    """Return a plain command, which is found however it was installed, after what this project needs to run it."""
    run = runner(folder)
    ignored = "\n".join(at.text(".gitignore") for at in folder.lineage)
    words = []
    if not run:
        # No commit holds a virtual environment, and one that ignores itself leaves no trace there.
        named = re.findall(r"(?m)^/?(\.?venv)/?\s*$", ignored)
        names = (".venv",) if set(named) == {".venv"} else (".venv", "venv")
        places = ("$PWD", "$OLDPWD") if folder.path else ("$PWD",)
        words.append('PATH="' + "".join(f"{place}/{name}/bin:" for place in places for name in names) + '$PATH"')
    if imports and not (run and "[build-system]" in folder.text("pyproject.toml")):
        src_layout = folder.has("src") and not (folder / "src").has("__init__.py")
        words.append("PYTHONPATH=src:." if src_layout else "PYTHONPATH=.")
    if not re.search(r"__pycache__|\*\.py[c\[]", ignored):
        # Bytecode that git does not ignore would be a pending change after every run.
        words.append("PYTHONDONTWRITEBYTECODE=1")
    options = _uv_options(folder, command.partition(" ")[0]) if run == "uv run" else []
    return " ".join(filter(None, [*words, run, *options, command]))


def _uv_options(folder: Folder, tool: str) -> list[str]:
    """Return what makes `uv run` install the tool, which it does unasked only from the `dev` group."""
    import tomllib

    options = ["--all-packages"] if any(map(_is_uv_workspace, folder.lineage)) else []
    try:
        manifest = tomllib.loads(folder.text("pyproject.toml"))
        groups = dict(manifest.get("dependency-groups", {}))
        extras = dict(manifest.get("project", {}).get("optional-dependencies", {}))
    except (ValueError, TypeError, AttributeError):  # Uv says what is wrong with the file.
        return options
    lists = [("--group", *group) for group in groups.items()] + [("--extra", *extra) for extra in extras.items()]
    having = [(option, name) for option, name, needs in lists if f"'{tool}" in str(needs).lower()]
    if not having or ("--group", "dev") in having:
        return options
    option, name = min(having, key=lambda found: (found[1] not in TEST_FOLDERS, found[1] != "dev"))
    return [*options, option, quote(name)]
