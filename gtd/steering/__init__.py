"""The formats of steering files: `qa` for open questions and `review` for a checklist of changes."""

from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple

from gtd.errors import UsageError

__all__ = ["FORMATS", "Comment", "Finding", "check"]

FORMATS = ("qa", "review")


class Finding(NamedTuple):
    """Something to mend in a steering file; `line` counts from 1."""

    line: int
    message: str


class Comment(NamedTuple):
    """What a reviewer said, and about which lines of which file, if they named any."""

    text: str
    path: str | None = None
    line: int | None = None
    last_line: int | None = None

    @property
    def with_place(self) -> str:
        """The text, after the path and the line that it is about."""
        place = ":".join(str(part) for part in (self.path, self.line) if part)
        return f"{place}: {self.text}" if place else self.text


def check(mode: str, text: str) -> Sequence[Finding]:
    """Return what keeps the text from being a valid file of this format, in the order of its lines."""
    if mode not in FORMATS:
        raise UsageError(f"{mode!r} is not a built-in format", f"Use one of: {', '.join(FORMATS)}.")
    findings: Sequence[Finding] = import_module(f"{__name__}.{mode}").parse(text).findings
    return findings
