"""Parts a change into what it does to the code and what it does to the test side."""

import re
from collections.abc import Callable
from contextlib import suppress
from posixpath import normpath
from typing import NamedTuple

from gtd_drivers.checks.manifests import Format, format_of
from gtd_drivers.checks.trees import Blob, Changes
from gtd_drivers.system.git import Git

_PROGRAM = r"(?:^|[\s;&|(])(?:(?:bash|sh|python3?|node|ruby) +(?:-[eux]+ +)*|(?=\./))([\w./-]+)"
_SETTINGS = r"(?i)(^|/)(\w*makefile|rakefile|justfile|conftest\.py|__init__\.py|\.[^/]*|[^/]*\.(ini|toml|config\.\w+))$"
_PROSE = (
    r"(?i)\.(md|rst|adoc)$|^docs?/|(^|/)(readme|change(s|log)|news|licen[cs]e|authors|\.gitignore|\.gtdrc)(\.\w+)?$"
)


class Sides(NamedTuple):
    """Two halves of a change. Laid over the old tree, `code` keeps the old tests, and `tests` keeps the old code."""

    code: dict[str, Blob]
    tests: dict[str, Blob]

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


def split(git: Git, changes: Changes, is_test: Callable[[str], bool], command: str) -> Sides:
    """Part the changes. A script that the test command runs decides which tests run, so it is on their side."""
    scripts = set(map(normpath, re.findall(_PROGRAM, command)))
    sides = Sides({}, {})
    for path, (old, new) in changes.items():
        code, tests = new, old
        if is_test(path) or (path in scripts and old.exists):
            code, tests = old, new
        elif old.exists and new.exists and (form := format_of(path)):
            # A manifest that does not parse has no settings to tell apart.
            with suppress(ValueError):
                code, tests = _halves(git, form, old, new)
        for side, blob in zip(sides, (code, tests), strict=True):
            if blob != old:
                side[path] = blob
    return sides


def _halves(git: Git, form: Format, old: Blob, new: Blob) -> tuple[Blob, Blob]:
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
