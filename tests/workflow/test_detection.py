import os
import shutil
import sys
from pathlib import Path

import pytest

from gtd.workflow.detection import DirectoryFiles, detect_formatter, detect_test_command, is_guess
from gtd.workflow.detection.configs import unread_configs
from gtd.workflow.detection.folders import MAX_ENTRIES
from tests.support.repo import require, write_executable

RUNNERS = Path(__file__).parents[2] / ".tools/runners/conda/bin"
NPM = '{"scripts": {"test": "vitest"}}'
VENVS = 'PATH="$PWD/.venv/bin:$PWD/venv/bin:$PATH"'
VENVS_BELOW = 'PATH="$PWD/.venv/bin:$PWD/venv/bin:$OLDPWD/.venv/bin:$OLDPWD/venv/bin:$PATH"'
PYTEST = f"{VENVS} PYTHONPATH=. pytest"
IGNORE = {".gitignore": "__pycache__/\n"}
PYTHON = {"pyproject.toml": "", "tests/test_a.py": "", **IGNORE}
UV = {**PYTHON, "uv.lock": ""}
MAKE = {"Makefile": "test:\n\t./run\n"}
DJANGO = {"manage.py": "from django.core import management", "shop/tests.py": "", **IGNORE}


def files_of(project, files):
    for name, text in files.items():
        project.write(name, text)
    return DirectoryFiles(project.path)


def under(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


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
        ({"package.json": "{}", "tests/test_a.py": "", **IGNORE}, PYTEST),
        ({"setup.py": "", ".gitignore": "*.py[cod]\r\n.venv/\r\n"}, 'PATH="$PWD/.venv/bin:$PATH" PYTHONPATH=. pytest'),
        ({**PYTHON, **MAKE}, f"{VENVS} make test"),
        ({**PYTHON, **MAKE, "requirements/dev.txt": "pytest"}, PYTEST),
        ({**PYTHON, **MAKE, "tests/test_a.py": "import pytest"}, PYTEST),
        ({**PYTHON, "tox.ini": "[flake8]"}, PYTEST),
        ({**PYTHON, "tox.ini": "[testenv]\r\ncommands = x\r\n", "setup.cfg": ".pytest_cache"}, f"{VENVS} tox -e py"),
        ({**PYTHON, "tox.ini": "[testenv]\ndeps = a\n[testenv:unit]\ncommands = x\n"}, f"{VENVS} tox"),
        ({**PYTHON, "tox.ini": "[testenv]\ncommands = pytest"}, PYTEST),
        (DJANGO, f"{VENVS} python3 manage.py test"),
        ({**DJANGO, "poetry.lock": "", "package.json": NPM}, "poetry run python3 manage.py test && npm test"),
        ({**DJANGO, "requirements-dev.txt": "pytest-django"}, PYTEST),
        ({**UV, "pyproject.toml": "project.optional-dependencies = {all = ['pytest'], test = ['pytest>=8']}"},
         "PYTHONPATH=. uv run --extra test pytest"),
        ({**UV, "pyproject.toml": "dependency-groups = {dev = ['ruff'], qa = ['pytest-cov']}"},
         "PYTHONPATH=. uv run --group qa pytest"),
        ({**UV, "pyproject.toml": "dependency-groups.dev = ['pytest']\nproject.optional-dependencies.a = ['pytest']"},
         "PYTHONPATH=. uv run pytest"),
        ({**UV, "pyproject.toml": "project = 1"}, "PYTHONPATH=. uv run pytest"),
        ({"pyproject.toml": "[tool.uv.workspace]", "uv.lock": "", **under("packages/a", PYTHON)},
         "(cd packages/a && PYTHONPATH=. uv run --all-packages pytest)"),
        ({"package.json": '\ufeff{"packageManager": "yarn@4.1.0", "scripts": {"test": "x"}}'}, "yarn test"),
        ({"package.json": NPM, "bun.lockb": ""}, "bun run test"),
        ({"package.json": '{"scripts": {"test": "react-scripts test"}}'}, "CI=true npm test"),
        ({"package.json": '{"packageManager": "pnpm@9"}', "apps/a/package.json": NPM, "apps/b/package.json": "{}"},
         "(cd apps/a && pnpm test)"),
        ({"package.json": '{"workspaces": [], "scripts": {"test": "turbo test"}}', "a/package.json": NPM}, "npm test"),
        ({"package.json": '{"workspaces": [], "scripts": {"test": "mocha"}}', "a/package.json": NPM},
         "npm test && (cd a && npm test)"),
        ({"package.json": '{"scripts": {"test": "cd ui && npm test"}}', "ui/package.json": NPM}, "npm test"),
        ({"Cargo.toml": "[package]\n[workspace]", "crates/a/Cargo.toml": ""}, "cargo test --workspace"),
        ({"Cargo.toml": "[package]\nversion.workspace = true", "derive/Cargo.toml": ""},
         "cargo test && (cd derive && cargo test)"),
        ({"go.work": 'use . // a\nuse (\n\t./a\n\t"./b c"\n\t../d\n\t// ./e\n)', "a/go.mod": "", "a/a.go": ""},
         "go test ./... ./a/... './b c/...'"),
        ({"pom.xml": "<module>a</module>", "a/pom.xml": "", "a/src/test/A.java": ""}, "mvn test"),
        ({"pom.xml": "", "mvnw": "", "build.gradle": ""}, "./mvnw test"),
        ({"pom.xml": "", **MAKE}, "make test"),
        ({"settings.gradle.kts": "", "gradlew": "", "a/build.gradle": "", "a/src/test/A.kt": ""}, "./gradlew test"),
        ({"build.gradle": ""}, "gradle test"),
        ({"Rakefile": "Rake::TestTask.new do |t|"}, "rake test"),
        ({"Rakefile": "Rake::TestTask.new(:unit)", "Gemfile": ""}, "bundle exec rake"),
        ({"Gemfile": "", "spec/models/a_spec.rb": ""}, "bundle exec rspec"),
        ({"Rakefile": "", "bin/rails": "", "test/models/a_test.rb": ""}, "bin/rails test"),
        ({"A.sln": "A.Tests", "tests/A.Tests/A.Tests.csproj": "xunit"}, "dotnet test"),
        ({"A.sln": "A.Tests", "A.csproj": ""}, "dotnet test A.sln"),
        ({"src/A/A.csproj": "", "tests/B/B.fsproj": "Microsoft.NET.Test.Sdk"}, "(cd tests/B && dotnet test)"),
        ({"mix.exs": "apps_path:", "apps/a/mix.exs": "", "apps/a/test/a_test.exs": ""}, "mix test"),
        ({"deno.json": "{}"}, "deno test"),
        ({"deno.jsonc": '// a\n{"tasks": {"test": "deno test -A"}}'}, "deno task test"),
        ({"deno.json": "{}", "package.json": NPM, "a.test.ts": ""}, "npm test"),
        ({**PYTHON, "package.json": NPM, "Cargo.toml": "", "go.mod": "", "cmd/a/a.go": ""},
         f"{PYTEST} && npm test && cargo test && go test ./..."),
        ({**under("backend", PYTHON), "my ui/package.json": NPM},
         f"(cd backend && {VENVS_BELOW} PYTHONPATH=. pytest) && (cd 'my ui' && npm test)"),
        ({**IGNORE, "package.json": NPM, "api/tests/test_a.py": ""},
         f"npm test && (cd api && {VENVS_BELOW} PYTHONPATH=. pytest)"),
        ({**PYTHON, "tools/setup.py": "", "tools/test_b.py": ""}, PYTEST),
        ({"pyproject.toml": "", "a/b/tests/test_a.py": "", "ui/package.json": NPM, **IGNORE},
         f"{PYTEST} && (cd ui && npm test)"),
        ({"Makefile": "test:\n\tcd api && go test\nall:\n\tcd ui", "api/Cargo.toml": "", "ui/package.json": NPM},
         "make test && (cd ui && npm test)"),
        ({"pyproject.toml": "[tool.pytest]", "package.json": NPM}, "npm test"),
        ({**PYTHON, "Cargo.toml": "pyo3 = 1", "src/__init__.py": ""}, PYTEST),
        ({**PYTHON, "go.mod": "", "android/build.gradle": "", "Gemfile": ""}, PYTEST),
        ({**PYTHON, **{f"{at}/package.json": NPM for at in ("docs", "examples/a", "tests/a", ".a", "node_modules/a")}},
         PYTEST),
    ],
)  # fmt: skip
def test_the_test_command_follows_the_project(project, files, command):
    assert detect_test_command(files_of(project, files)) == command


@pytest.mark.parametrize(
    ("files", "guessed"),
    [
        ({"main.c": ""}, True),
        ({"package.json": "{}"}, True),
        ({"package.json": "[1"}, True),
        ({"package.json": '{"scripts": [], "jest": {"test": "a"}}'}, True),
        ({"clone/.git": "", "clone/package.json": NPM}, True),
        ({"package.json": NPM}, False),
    ],
)
def test_npm_test_is_a_guess_unless_the_project_has_that_script(project, files, guessed):
    files = files_of(project, files)
    assert (detect_test_command(files), is_guess(files)) == ("npm test", guessed)


def test_a_huge_project_is_read_only_in_part_and_its_likely_folders_first():
    listed = []

    class Huge:
        def names(self, directory):
            listed.append(directory)
            if directory == "frontend":
                return ["package.json"]
            return [f"d{n}" for n in range(250)] + ([] if directory else ["frontend", "pyproject.toml"])

        def read(self, path):
            return NPM.encode()

    assert detect_test_command(Huge()) == "(cd frontend && npm test)"
    assert len(listed) == len(set(listed)) < 2 * MAX_ENTRIES // 250


def test_configs_below_the_root_are_named_from_where_a_run_starts(project):
    files_of(project, dict.fromkeys([".gtdrc", "a/.gtdrc", "a/b/gtd.config.json", "a/b/c/.gtdrc", "z/.gtdrc"], ""))
    assert unread_configs(project.path / "a" / "b", project.path) == ["a/b/gtd.config.json", "a/.gtdrc"]
    assert unread_configs(project.path, project.path) == []


def run_detected(repo, files):
    """Commit the files, and run the command that the engine detects from the commit."""
    repo.commit("A project", files)
    repo.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    return repo.bash(repo.engine.chart().vars["testCommand"])


@pytest.mark.parametrize("folder", [".", "backend"])
@pytest.mark.parametrize("module", ["calc.py", "src/calc/__init__.py"])
def test_the_pytest_command_imports_a_project_that_is_not_installed_and_leaves_no_bytecode(repo, folder, module):
    files = {module: "ONE = 1", "tests/test_calc.py": "import calc\ndef test(): assert calc.ONE"}
    assert "1 passed" in run_detected(repo, under(folder, files)).stdout
    assert not list(repo.path.rglob("*.pyc"))


@pytest.mark.parametrize(("folder", "venv"), [(".", ".venv"), (".", "venv"), ("api", ".venv"), ("api", "api/.venv")])
def test_pytest_is_found_in_a_virtual_environment_that_ignores_itself(repo, folder, venv):
    write_executable(repo.path / venv / "bin/pytest", f'echo own; exec "{sys.executable}" -m pytest')
    ran = run_detected(repo, {f"{venv}/.gitignore": "*", f"{folder}/tests/test_a.py": "def test(): pass"})
    assert ran.stdout.startswith("own\n")
    assert "1 passed" in ran.stdout


def crate(name):
    manifest = f'[package]\nname = "{name}"\nversion = "0.1.0"\n'
    return {"Cargo.toml": manifest, "src/lib.rs": '#[test] fn t() { std::fs::write("ran", "").unwrap() }'}


def module(name):
    test = 'package a\nimport ("os"; "testing")\nfunc TestA(*testing.T) { os.WriteFile("ran", nil, 0600) }'
    return {"go.mod": f"module {name}\ngo 1.18", "a_test.go": test}


def package(name):
    return {"package.json": f'{{"name": "{name}", "scripts": {{"test": "touch ran"}}}}'}


@pytest.mark.full
@pytest.mark.parametrize(
    ("tool", "member", "root"),
    [
        ("cargo", crate, {"Cargo.toml": crate("root")["Cargo.toml"] + '[workspace]\nmembers = ["libs/*"]'}),
        ("go", module, {"go.work": "go 1.18\nuse (\n.\n./libs/a\n./libs/b\n)"}),
        ("npm", package, {"package.json": '{"workspaces": ["libs/*"], "scripts": {"test": "touch ran"}}'}),
    ],
)
def test_the_tests_of_every_member_run(repo, home, monkeypatch, tool, member, root):
    monkeypatch.setenv("PATH", str(RUNNERS), prepend=os.pathsep)
    require(tool)
    for name in (tool, "rustc", "rustdoc", "cc", "as", "ld", "node"):
        if found := shutil.which(name):
            (home / "bin" / name).symlink_to(found)
    repo.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    ran = run_detected(repo, member("root") | root | under("libs/a", member("a")) | under("libs/b", member("b")))
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert [repo.exists(f"{folder}/ran") for folder in (".", "libs/a", "libs/b")] == [True] * 3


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
