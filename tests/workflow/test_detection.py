import subprocess
import sys
from pathlib import Path

import pytest

from gtd.workflow.detection import DirectoryFiles, detect_formatter, detect_test_command

NPM = '{"scripts": {"test": "vitest"}}'
VENVS = 'PATH="$PWD/.venv/bin:$PWD/venv/bin:$PATH"'
IGNORE = {".gitignore": "__pycache__/\n"}


def files_of(project, files):
    for name, text in files.items():
        project.write(name, text)
    return DirectoryFiles(project.path)


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({}, "npm test"),
        ({"package.json": NPM, "pyproject.toml": "[tool.ruff]"}, "npm test"),
        ({"package.json": NPM, "pnpm-lock.yaml": ""}, "pnpm test"),
        ({"package.json": '{"scripts": {"test": "echo \\"Error: no test"}}', "go.mod": ""}, "go test ./..."),
        ({"Cargo.toml": "", "tests/cli.rs": "", "Makefile": "test:"}, "cargo test"),
        ({"Makefile": "all:\r\n\r\ncheck test: all\r\n"}, "make test"),
        ({"Makefile": ".PHONY: test\ntest := 1\nunittest:\ntest-all:\n"}, "npm test"),
        ({"pyproject.toml": "[build-system]", "uv.lock": "", **IGNORE}, "uv run pytest"),
        ({"pyproject.toml": "", "uv.lock": "", **IGNORE}, "PYTHONPATH=. uv run pytest"),
        ({"package.json": "{}", "tests/test_a.py": "", **IGNORE}, f"{VENVS} PYTHONPATH=. pytest"),
        ({"setup.py": "", ".gitignore": "*.py[cod]\r\n.venv/\r\n"}, 'PATH="$PWD/.venv/bin:$PATH" PYTHONPATH=. pytest'),
    ],
)
def test_the_test_command_follows_the_project(project, files, command):
    assert detect_test_command(files_of(project, files)) == command


@pytest.mark.parametrize("module", ["calc.py", "src/calc/__init__.py"])
def test_the_pytest_command_imports_a_project_that_is_not_installed_and_leaves_no_bytecode(project, module):
    files = files_of(project, {module: "ONE = 1", "tests/test_calc.py": "import calc\ndef test(): assert calc.ONE"})
    env = {"PATH": str(Path(sys.executable).parent), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = detect_test_command(files)
    ran = subprocess.run(command, shell=True, cwd=project.path, env=env, capture_output=True, text=True, check=False)
    assert "1 passed" in ran.stdout
    assert not list(project.path.rglob("*.pyc"))


@pytest.mark.parametrize(
    ("files", "start"),
    [
        ({"package.json": NPM, "pyproject.toml": ""}, None),
        ({"package.json": '{"devDependencies": {"prettier": "3"}}'}, "npx --no-install prettier --write"),
        ({".prettierrc.json": "{}"}, "prettier --write"),
        ({"dprint.json": "{}"}, "dprint fmt --allow-no-files"),
        ({"pyproject.toml": 'dev = ["mdformat"]', "uv.lock": ""}, "uv run mdformat"),
    ],
)
def test_a_formatter_is_suggested_only_if_the_project_has_it(project, files, start):
    assert detect_formatter(files_of(project, files)) == (start and f"{start} <%= it.file | quote %>")
