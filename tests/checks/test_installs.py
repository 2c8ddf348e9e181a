"""Probes and jobs test their own code, with the person's real installs left as they are."""

import json
import sys

import pytest

from gtd_drivers.checks import command_line
from tests.checks.corpus import manifest
from tests.checks.runners import kinds, provide, review, start

pytestmark = pytest.mark.full

PROJECT = (
    '[project]\nname = "calc"\nversion = "1"\n[dependency-groups]\ndev = ["pytest", "editables"]\n[build-system]\n'
)
SETUPTOOLS = f'{PROJECT}requires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n[tool.setuptools]\n'
HATCH = f'{PROJECT}requires = ["hatchling"]\nbuild-backend = "hatchling.build"\n[tool.hatch.build.targets.wheel]\n'
LAYOUTS = {
    "a path": (f'{HATCH}packages = ["lib/calc"]', "lib/calc"),
    "hatch's import hook": (f'{HATCH}packages = ["lib/calc"]\ndev-mode-exact = true', "lib/calc"),
    "setuptools' import hook": (f'{SETUPTOOLS}packages = ["calc"]\npackage-dir = {{calc = "core/py"}}', "core/py"),
}
TEST = "import calc\ndef test_value():\n    assert calc.VALUE == {}\n"


def installed(repo, layout, command):
    """Install a package editable, which cannot be imported without an ignored file; return its main file."""
    pyproject, folder = LAYOUTS[layout]
    provide(repo, "uv")
    repo.env["UV_PYTHON"] = sys.executable
    files = {f"{folder}/__init__.py": "from ._version import *\nVALUE = 1\n", "tests/test_calc.py": TEST.format(1)}
    ignored = "_version.py\n__pycache__\n*.egg-info\nuv.lock\n"
    start(repo, command, files | {"pyproject.toml": pyproject, ".gitignore": ignored})
    repo.write({f"{folder}/_version.py": ""})
    result = repo.run("uv", "sync")
    assert result.returncode == 0, result.stderr
    return f"{folder}/__init__.py"


@pytest.mark.parametrize(
    ("layout", "command"),
    [*zip(LAYOUTS, ["uv sync && uv run pytest", "PYTHONPATH=. .venv/bin/pytest", "uv run pytest"], strict=True)],
)
def test_a_probe_imports_its_own_code_and_leaves_the_install_alone(repo, layout, command):
    main = installed(repo, layout, command)
    change = {main: f"{repo.read(main)}MORE = 2\n", "tests/test_more.py": TEST.format("calc.MORE - 1")}
    assert review(repo, change, quick=True).findings == ()
    where = repo.run(".venv/bin/python", "-c", "import calc; print(calc.__file__)").stdout
    assert where == f"{repo.path / main}\n"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_linked_worktree_tests_its_own_code(repo, home, layout):
    main, job = installed(repo, layout, "true"), home / "job"
    repo.git("worktree", "add", "-q", "--detach", str(job))
    (job / main).write_text("from .new import *\n")
    (job / main).with_name("new.py").write_text("VALUE = 2\n")
    assert "assert 2 == 1" in repo.run(*command_line(f"{repo.path}/.venv/bin/pytest"), cwd=job).stdout


@pytest.mark.parametrize(("value", "found"), [(1, set()), (2, {"old-tests-fail"})])
def test_in_an_npm_workspace_a_probe_has_the_dependencies_and_its_own_packages(repo, value, found):
    provide(repo, "npm")
    test = 'require("outside"); require("assert").deepEqual(require("@calc/core").{}, {});'
    files = {
        ".gitignore": "node_modules\npackage-lock.json\n",
        "package.json": manifest("node --test", workspaces=["packages/*"]),
        "packages/core/package.json": json.dumps({"name": "@calc/core", "version": "1.0.0"}),
        "packages/core/index.js": "exports.old = 1;",
        "test/old.js": test.format("old", 1),
    }
    start(repo, "npm test", files)
    assert repo.run("npm", "install").returncode == 0
    repo.write({"node_modules/outside/index.js": ""})
    change = {
        "packages/core/index.js": f"exports.old = {value}; exports.more = 3;",
        "test/old.js": test.format("old", value),
        "test/more.js": test.format("more", 3),
    }
    assert kinds(review(repo, change, quick=True)) == found
    assert (repo.path / "node_modules/@calc/core").resolve() == repo.path / "packages/core"
