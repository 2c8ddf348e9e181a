"""What a project's own files say about how it is tested and formatted."""

from collections.abc import Callable
from typing import NamedTuple

from gtd.text import quote
from gtd.workflow.detection import python, tools
from gtd.workflow.detection.folders import DirectoryFiles, Folder, ProjectFiles, Suite

__all__ = ["DirectoryFiles", "ProjectFiles", "detect_formatter", "detect_test_command", "is_guess"]

GUESS = "npm test"
Kind = Callable[[Folder], Suite | None]
KINDS_BEFORE_MAKE: tuple[Kind, ...] = (python.python, tools.node, tools.cargo, tools.go)
KINDS_AFTER_MAKE: tuple[Kind, ...] = (tools.jvm, tools.ruby, tools.dotnet, tools.mix, tools.deno)


class _Found(NamedTuple):
    folder: Folder
    kind: Kind
    suite: Suite

    def covers(self, other: "_Found") -> bool:
        is_above = self.folder in other.folder.lineage[1:]
        runs_its_kind = self.kind is other.kind or self.suite.command.endswith(tools.MAKE_TEST)
        return is_above and runs_its_kind and self.suite.has_tests and self.suite.covers(other.folder)


def detect_test_command(files: ProjectFiles) -> str:
    """Return the command that runs all of the project's tests."""
    commands = (
        f"(cd {quote(folder.path)} && {suite.command})" if folder.path else suite.command
        for folder, _, suite in _suites(Folder(files))
    )
    return " && ".join(dict.fromkeys(commands)) or GUESS


def is_guess(files: ProjectFiles) -> bool:
    """Return whether nothing in the project speaks for the detected command."""
    return not _suites(Folder(files))


def detect_formatter(files: ProjectFiles) -> str | None:
    """Return a mode's `format` command for the Markdown formatter that the project already has, if any."""
    root = Folder(files)
    configured = root.matching(r"\.prettierrc.*|prettier\.config\..*")
    if '"prettier"' in root.text("package.json") or (configured and root.has("package.json")):
        return "npx --no-install prettier --write <%= it.file | quote %>"
    if configured:
        return "prettier --write <%= it.file | quote %>"
    if root.has("dprint.json", "dprint.jsonc", ".dprint.json", ".dprint.jsonc"):
        return "dprint fmt --allow-no-files <%= it.file | quote %>"
    if root.has(".mdformat.toml") or "mdformat" in root.text("pyproject.toml"):
        return f"{python.runner(root)} mdformat <%= it.file | quote %>".lstrip()
    return None


def _suites(root: Folder) -> list[_Found]:
    """Return the suites that have tests, each once. Only if there are none does a manifest alone count."""
    found: list[_Found] = []
    for folder in root.walk(2):
        found += [new for new in _suites_in(folder) if not any(old.covers(new) for old in found)]
    return [each for each in found if each.suite.has_tests] or found[:1]


def _suites_in(folder: Folder) -> list[_Found]:
    def of(*kinds: Kind) -> list[_Found]:
        return [_Found(folder, kind, suite) for kind in kinds if (suite := kind(folder))]

    if any(at.name in python.TEST_FOLDERS for at in folder.lineage):
        # A project among tests is what they work on, except in .NET, where tests are projects.
        return of(tools.dotnet)
    found = of(*KINDS_BEFORE_MAKE)
    made = [] if any(each.suite.has_tests for each in found) else of(tools.make)
    return made or found + of(*KINDS_AFTER_MAKE)
