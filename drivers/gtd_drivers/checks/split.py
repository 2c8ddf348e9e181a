"""Parts a change into what it does to the code and what it does to the test side."""

import re
from collections.abc import Callable, Container
from contextlib import suppress
from posixpath import join, normpath
from typing import NamedTuple

from gtd_drivers.checks.manifests import ManifestFormat, format_of
from gtd_drivers.checks.trees import Blob, Changes
from gtd_drivers.system.git import Git

_PROGRAM = r"(?:^|[\s;&|(@])(?:(?:bash|sh|python3?|node|ruby) +(?:-[eux]+ +)*|(?=\./))([\w./-]+)(?=( *[^\s;&)]|))"
_NAMED_LIKE_A_STARTER = r"(?i)test|check|\bci\b|run|spec|verify"
# For each file: what reads it, and the commands that it has for running tests.
_INDIRECT = {
    "Makefile": (r"\bmake\b", r"(?m)^(?:[\w-]*(?:test|check)[\w-]*|ci) *:.*\n((?:\t.*\n?)+)"),
    "package.json": (r"\b(p?npm|yarn|bun)\b", r'"test[^"]*"\s*:\s*"((?:\\.|[^"\\])*)"'),
}
_SETTINGS = r"(?i)(^|/)(\w*makefile|rakefile|justfile|conftest\.py|__init__\.py|\.[^/]*|[^/]*\.(ini|toml|config\.\w+))$"
_PROSE = (
    r"(?i)\.(md|rst|adoc)$|^docs?/|(^|/)(readme|change(s|log)|news|licen[cs]e|authors|\.gitignore|\.gtdrc)(\.\w+)?$"
)


class SplitChange(NamedTuple):
    """Two halves of a change. Laid over the old tree, `code` keeps the old tests, and `tests` keeps the old code."""

    code: dict[str, Blob]
    tests: dict[str, Blob]
    new_tests: list[str]
    """The files of tests that the old tree does not have."""

    @property
    def changes_behaviour(self) -> bool:
        return not all(re.search(_PROSE, path) for path in self.code)

    @property
    def written_tests(self) -> list[str]:
        """The test files that were added or edited, without what only decides how they run."""
        return [path for path, blob in self.tests.items() if blob.exists and holds_tests(path)]


def holds_tests(path: str) -> bool:
    """Say whether a file of the test side holds tests or their data, and not just settings or prose."""
    return path.endswith(".rs") or not (path.endswith(".md") or re.search(_SETTINGS, path) or format_of(path))


def starter_scripts(git: Git, commit: str, command: str) -> set[str]:
    """Return the programs that a test command runs by their path: itself, or through a Makefile or package.json."""
    found = set()
    for folder in ["", *re.findall(r"(?:\bcd|\bmake -C) +([\w./-]+)", command)]:
        commands = [command]
        for name, (caller, test_commands) in _INDIRECT.items():
            if re.search(caller, command):
                text = git.find("cat-file", "blob", f"{commit}:{normpath(join(folder, name))}") or ""
                commands += re.findall(test_commands, text)
        for path, more in re.findall(_PROGRAM, "\n".join(commands)):
            # Any other program that gets arguments, or whose output is read, is the one under test.
            if not more or re.search(_NAMED_LIKE_A_STARTER, path):
                found.add(normpath(join(folder, path)))
    return found


def split(git: Git, changes: Changes, is_test: Callable[[str], bool], scripts: Container[str]) -> SplitChange:
    """Part the changes. The `scripts` that start the tests decide which of them run, so they are on their side."""
    halves = SplitChange({}, {}, [])
    for path, (old, new) in changes.items():
        code, tests = new, old
        if is_test(path) or (path in scripts and old.exists):
            code, tests = old, new
        elif old.exists and new.exists and (form := format_of(path)):
            # A manifest that does not parse has no settings to tell apart.
            with suppress(ValueError):
                code, tests = _split_file(git, form, old, new)
        if code != old:
            halves.code[path] = code
        if tests != old:
            halves.tests[path] = tests
            if not old.exists and holds_tests(path):
                halves.new_tests.append(path)
    return halves


def _split_file(git: Git, form: ManifestFormat, old: Blob, new: Blob) -> tuple[Blob, Blob]:
    (old_code, old_tests), (new_code, new_tests) = (form.part(git("cat-file", "blob", blob.id)) for blob in (old, new))
    if old_tests == new_tests:
        return new, old
    if old_code == new_code:
        return old, new
    code, tests = (
        new._replace(id=git("hash-object", "-w", "--stdin", stdin=form.join(parts)))
        for parts in (new_code | old_tests, old_code | new_tests)
    )
    return code, tests
