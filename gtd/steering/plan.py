"""A plan whose `## Package: <title>` sections are the packages to build."""

import re
from typing import NamedTuple

from gtd.steering.document import LINE_END, read

_PACKAGE = re.compile(r"[*_]*(?:\d+[.)] *)?package(?: +\d+)?[*_]* *:[*_]* *(?P<title>.+)", re.IGNORECASE)
_QUESTIONS = re.compile(r"[*_]*(open|answered) questions", re.IGNORECASE)


class PackageFile(NamedTuple):
    """A file for the queue; the names sort in the plan's order."""

    name: str
    text: str


def packages(text: str) -> list[PackageFile]:
    """Return each package with the text that all share: what stands above the first, and the questions."""
    lines = LINE_END.split(text)
    headings = [section.heading for section in read(text).sections if section.heading.level == 2]
    shared = lines[: headings[0].line - 1] if headings else []
    sections: list[tuple[str, list[str]]] = []
    for heading, stop in zip(headings, [*(other.line - 1 for other in headings[1:]), len(lines)], strict=False):
        if found := _PACKAGE.fullmatch(heading.title):
            sections.append((found["title"], []))
        (sections[-1][1] if sections and not _QUESTIONS.match(heading.title) else shared).extend(
            lines[heading.line - 1 : stop]
        )
    width = max(2, len(str(len(sections))))
    return [
        PackageFile(f"{number:0{width}}-{_slug(title)}.md", "\n\n".join(filter(None, map(_joined, (shared, own)))))
        for number, (title, own) in enumerate(sections, 1)
    ]


def _joined(lines: list[str]) -> str:
    return "\n".join(lines).strip("\ufeff\n")


def _slug(title: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", title.lower()))[:40].rstrip("-") or "package"
