"""What both formats are made of: headings and checkboxes, read as people type them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gtd.steering import Finding
from gtd.steering.blocks import blocks

# Not str.splitlines(): it also breaks on form feeds, and editors would number the lines differently.
LINE_END = re.compile(r"\r\n|\r|\n")

# What word processors and keyboards put in. One character for one, so that columns stay true.
ODD_SPACE = re.compile("[\ufeff\xa0\u2000-\u200b\u202f\u3000]")
_HEADING = re.compile(r"[ \t]*+(?P<hashes>#{1,6}+)(?:[ \t]++|$|(?<=##)(?P<crammed>)(?=[^#]))(?P<title>.*)")
_BOX = re.compile(
    r"(?P<lead>(?:\x1b\[[0-9;]*+m)*+[ \t>]*+(?:(?:[-+*•–—]|\d{1,9}[.)])[ \t]*+)*+)"
    r"(?P<box>\\?\[(?P<mark>[ \t]*+(?:[xX]++|[oOvVyY_]|[^\w\s\\\]]\ufe0f?)?[ \t]*+)\\?\])(?![(\[:])"
)
_BULLET = re.compile(r"[ \t>]*+(?:(?:[-+*]|\d+[.)])[ \t]++)++")


class Heading(NamedTuple):
    """A heading on the lines from `line` to `last_line`, counted from 1."""

    level: int
    title: str
    line: int
    last_line: int

    @property
    def underlined(self) -> bool:
        """Whether it is made by a line of `=` or `-` below it."""
        return self.last_line > self.line


class Box(NamedTuple):
    """A checkbox with its text, which runs to `last_line`; `columns` is the span of its brackets on `line`."""

    text: str
    ticked: bool
    mistyped: bool
    """Whether it only resembles a checkbox, as `-[x]` does; then it is not ticked."""
    line: int
    last_line: int
    columns: tuple[int, int]

    @property
    def findings(self) -> list[Finding]:
        """What there is to mend in how the box is typed."""
        return [Finding(self.line, "mistyped checkbox: write `- [ ] ` or `- [x] `")] if self.mistyped else []

    def edit(self, line: str, *, ticked: bool) -> tuple[int, int, str]:
        """Return which columns of the box's line to replace, and by what, to leave it well typed and so ticked."""
        start, stop = self.columns
        box = "[x]" if ticked else "[ ]"
        if self.mistyped:
            return len(line) - len(line.lstrip()), len(line) - len(line[stop:].lstrip(" \t")), f"- {box} "
        return start, stop, box


class Section(NamedTuple):
    """A heading with the boxes before the next one; what precedes the first heading has one of level 0."""

    heading: Heading
    boxes: tuple[Box, ...]
    last_line: int


class Document(NamedTuple):
    """A file's sections, and its `lines` with each line of fenced code reduced to a bare fence."""

    sections: tuple[Section, ...]
    lines: Sequence[str]
    findings: tuple[Finding, ...]


class _Layout(NamedTuple):
    item_stops: dict[int, int]
    underlined: dict[int, int]
    """The level of each underlined heading, by the line above the underline."""
    hidden: set[int]
    fenced: set[int]
    findings: list[Finding]


def read(text: str) -> Document:
    """Return the headings and boxes that stand outside closed fences and comments."""
    typed, lines = LINE_END.split(text), LINE_END.split(ODD_SPACE.sub(" ", text))
    layout = _lay_out(lines)
    headings = [Heading(0, "", 0, 0)]
    marks: list[list[tuple[int, re.Match[str]]]] = [[]]
    for index, line in enumerate(lines):
        if index in layout.hidden:
            continue
        if found := match_box(line):
            marks[-1].append((index, found))
        elif heading := _heading(line, index, layout):
            headings.append(heading)
            marks.append([])
    stops = [heading.line - 1 for heading in headings[1:]] + [len(lines)]
    sections = tuple(
        Section(heading, tuple(_boxes(its_marks, stop, typed, layout)), _trim(lines, heading.line, stop))
        for heading, its_marks, stop in zip(headings, marks, stops, strict=True)
    )
    unfenced = ["```" if index in layout.fenced else line for index, line in enumerate(lines)]
    return Document(sections, unfenced, tuple(layout.findings))


def match_box(line: str) -> re.Match[str] | None:
    """Find the checkbox, however badly typed, that starts the line: the group `box`, after the group `lead`."""
    found = _BOX.match(line)
    # A wrapped sentence may well go on with an empty list.
    return found if found and (found["mark"] or found["lead"].strip()) else None


def _lay_out(lines: Sequence[str]) -> _Layout:
    layout = _Layout({}, {}, set(), set(), [])
    for kind, start, stop in blocks(lines):
        match kind:
            case "item":
                layout.item_stops[start] = stop
            case "title" | "subtitle":
                layout.underlined[stop - 2] = 1 if kind == "title" else 2
            case "fence":
                layout.fenced.update(range(start, stop))
                layout.hidden.update(range(start, stop))
            case "comment":
                layout.hidden.update(range(start, stop))
            case "open fence" | "open comment":
                # Markdown hides all that follows, which would pass off open questions as settled.
                layout.findings.append(Finding(start + 1, f"this {kind.removeprefix('open ')} is never closed"))
    return layout


def _heading(line: str, index: int, layout: _Layout) -> Heading | None:
    if found := _HEADING.match(line):
        if found["crammed"] is not None:
            layout.findings.append(Finding(index + 1, f"a heading needs a space after `{found['hashes']}`"))
        words = found["title"].split()
        if words and not words[-1].strip("#"):
            words.pop()
        return Heading(len(found["hashes"]), " ".join(words), index + 1, index + 1)
    if level := layout.underlined.get(index):
        return Heading(level, " ".join(line.split()), index + 1, index + 2)
    return None


def _boxes(
    marks: Sequence[tuple[int, re.Match[str]]], section_stop: int, lines: Sequence[str], layout: _Layout
) -> Iterator[Box]:
    limits = [index for index, _ in marks[1:]] + [section_stop]
    for (index, found), limit in zip(marks, limits, strict=False):
        stop = _trim(lines, index + 1, min(layout.item_stops.get(index, index + 1), limit))
        rest = lines[index][found.end() :]
        well_typed = found["mark"] in (" ", "x", "X") and not rest[:1].strip() and _BULLET.fullmatch(found["lead"])
        text = " ".join([rest.strip(), *filter(None, map(str.strip, lines[index + 1 : stop]))]).lstrip()
        yield Box(text, bool(well_typed) and found["mark"] != " ", not well_typed, index + 1, stop, found.span("box"))


def _trim(lines: Sequence[str], start: int, stop: int) -> int:
    while stop > start and not lines[stop - 1].strip():
        stop -= 1
    return stop
