"""How the projects of each build tool and package manager are tested."""

import json
import posixpath
import re
from typing import Any

from gtd.text import quote
from gtd.workflow.detection.folders import Folder, Suite, is_named

MAKE_TEST = "make test"
MAKE_TARGET = r"(?m)^(?=[\w. -]*+::?(?![:=]))(?:[\w.-]++ ++)*test[ :]"
NODE_COMMANDS = {"npm": "npm test", "pnpm": "pnpm test", "yarn": "yarn test", "bun": "bun run test"}
NODE_LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "pnpm-workspace.yaml": "pnpm",
}
NODE_RUNS_MEMBERS = r"workspace|\s-(?:r|ws)\b|--recursive|--filter|\b(?:turbo|lerna|nx|jest|vitest)\b"
DOTNET_PROJECT = r".*\.(?:cs|fs|vb)proj"


def make(folder: Folder) -> Suite | None:
    makefile = next(filter(None, map(folder.text, ("GNUmakefile", "makefile", "Makefile"))), "")
    if not re.search(MAKE_TARGET, makefile):
        return None
    variables_and_test_rules = re.findall(r"(?m)^\w++ *+[:?+]?=.*|^(?=[\w .-]*test)[\w .-]++:.*(?:\n\t.*)*", makefile)
    return Suite(MAKE_TEST, covers=lambda below: is_named(below, "\n".join(variables_and_test_rules)))


def node(folder: Folder) -> Suite | None:
    package = _package(folder)
    scripts = package["scripts"] if isinstance(package.get("scripts"), dict) else {}
    # `npm init` writes a script that only says that there are no tests.
    if not scripts.get("test") or str(scripts["test"]).startswith('echo "Error: no test'):
        return None
    code = "\n".join(str(script) for name, script in scripts.items() if name.startswith("test"))
    is_workspace = "workspaces" in package or folder.has("pnpm-workspace.yaml", "lerna.json")
    runs_members = bool(is_workspace and re.search(NODE_RUNS_MEMBERS, code))
    command = NODE_COMMANDS[next(filter(None, map(_node_manager, folder.lineage)), "npm")]
    # Create React App waits for changes for ever, except in CI.
    once = "CI=true " if "react-scripts test" in code else ""
    return Suite(once + command, covers=lambda below: runs_members or is_named(below, code))


def deno(folder: Folder) -> Suite | None:
    if not folder.has("deno.json", "deno.jsonc"):
        return None
    if re.search(r'"test"\s*:\s*(?:"|\{[^{}]*"(?:command|dependencies)")', folder.text("deno.json", "deno.jsonc")):
        return Suite("deno task test", covers=lambda _: True)
    # An npm package has such a file too if it is published to JSR.
    has_tests = not node(folder) and _holds(folder, r"(?:.*[._])?test\.m?[jt]sx?")
    return Suite("deno test", has_tests, lambda _: True)


def cargo(folder: Folder) -> Suite | None:
    if not folder.has("Cargo.toml"):
        return None
    manifest, source = folder.text("Cargo.toml"), folder / "src"
    if re.search(r"(?m)^\s*(?:\[\s*)?workspace\s*(?:[\].]|=\s*\{)", manifest):
        return Suite("cargo test --workspace", covers=lambda _: True)
    # An extension for Python or Node is often tested only from there, and cannot be linked by itself.
    if re.search(r"\b(?:pyo3|napi|neon)\b", manifest) and not (folder / "tests").matching(r".*\.rs"):
        return Suite("cargo test", "#[test]" in source.text(*source.matching(r".*\.rs")[:20]))
    return Suite("cargo test")


def go(folder: Folder) -> Suite | None:
    uses = re.findall(r"(?m)^\s*use\b\s*(\([^)]*|.*)", re.sub(r"//.*", "", folder.text("go.work")))
    members = [posixpath.normpath(path.strip('"')) for path in re.findall(r'"[^"]*"|[^\s()]+', " ".join(uses))]
    patterns = [f"./{path}/...".replace("././", "./") for path in members if not path.startswith(("..", "/"))]
    if patterns:
        return Suite(f"go test {' '.join(map(quote, patterns))}", covers=lambda _: True)
    return Suite("go test ./...", _holds(folder, r".*\.go")) if folder.has("go.mod") else None


def maven(folder: Folder) -> Suite | None:
    if not folder.has("pom.xml"):
        return None
    has_modules = "<module>" in folder.text("pom.xml")
    command = "./mvnw test" if folder.has("mvnw") else "mvn test"
    return Suite(command, has_modules or _has_jvm_tests(folder), lambda _: has_modules)


def gradle(folder: Folder) -> Suite | None:
    if not folder.has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"):
        return None
    return Suite("./gradlew test" if folder.has("gradlew") else "gradle test", _has_jvm_tests(folder), lambda _: True)


def jvm(folder: Folder) -> Suite | None:
    """Return one of the two, as a project that has both builds has only one set of tests."""
    return maven(folder) or gradle(folder)


def ruby(folder: Folder) -> Suite | None:
    if not folder.has("Gemfile", "Rakefile", ".rspec"):
        return None
    bundle = "bundle exec " if folder.has("Gemfile") else ""
    commands = [f"{bundle}rspec"] if _holds(folder / "spec", r".*_spec\.rb") else []
    if folder.has("Rakefile") and (folder / "bin").has("rails"):
        commands += ["bin/rails test"] if _holds(folder / "test", r".*_test\.rb") else []
    elif re.search(r"TestTask\.\w++(?![ (]+:(?!test\b))|task[ (]+[:'\"]?test\b", folder.text("Rakefile")):
        commands.append(f"{bundle}rake test")
    if commands:
        return Suite(" && ".join(commands))
    return Suite(f"{bundle}rake", _holds(folder / "test", r".*\.rb")) if folder.has("Rakefile") else None


def dotnet(folder: Folder) -> Suite | None:
    solutions, projects = folder.matching(r".*\.slnx?"), folder.matching(DOTNET_PROJECT)
    if solutions:
        named = f" {quote(min(solutions, key=len))}" if len(solutions + projects) > 1 else ""
        has_tests = "test" in folder.text(*solutions).lower()
        return Suite(f"dotnet test{named}", has_tests, lambda _: has_tests)
    tested = [name for name in projects if re.search(r"(?i)test\.sdk|xunit|nunit|mstest", folder.text(name))]
    if len(projects) > 1 and tested:
        return Suite(" && ".join(f"dotnet test {quote(name)}" for name in tested))
    return Suite("dotnet test", bool(tested)) if projects else None


def mix(folder: Folder) -> Suite | None:
    if not folder.has("mix.exs"):
        return None
    is_umbrella = "apps_path" in folder.text("mix.exs")
    return Suite("mix test", is_umbrella or folder.has("test"), lambda _: is_umbrella)


def _holds(folder: Folder, pattern: str) -> bool:
    return any(at.matching(pattern) for at in folder.walk(4))


def _has_jvm_tests(folder: Folder) -> bool:
    return any((at / "src").matching(r"test|\w+Test") for at in folder.walk(3) if at.has("src"))


def _package(folder: Folder) -> dict[str, Any]:
    try:
        package = json.loads(folder.text("package.json") or "{}")
    except (ValueError, RecursionError):
        return {}
    return package if isinstance(package, dict) else {}


def _node_manager(folder: Folder) -> str | None:
    named = str(_package(folder).get("packageManager")).partition("@")[0]
    return (
        named if named in NODE_COMMANDS else next((NODE_LOCKS[lock] for lock in NODE_LOCKS if folder.has(lock)), None)
    )
