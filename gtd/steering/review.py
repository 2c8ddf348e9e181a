"""The `review` format: chunks of pointers into a change, each ticked once a person has read it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from gtd.errors import UsageError
from gtd.steering import Comment, Finding
from gtd.steering.document import Box, Document, read
from gtd.steering.wording import same_words
from gtd.steering.writing import fenced, place_of, shown_path, with_ticks

__all__ = ["Chunk", "Pointer", "Review", "comment", "parse", "reworded", "tick", "unticked"]

_TITLE = re.compile(r"[*_]*review[*_ ]*:[*_ ]*[^*_ ]", re.IGNORECASE)
_BASE = re.compile(r"<!--\s*base:\s*(?!-->)\S{1,255}?\s*-->", re.IGNORECASE)
_LINE = r"#L?(?P<line>\d{1,9})(?:[-–,]L?\d+)?"
_QUOTED = re.compile(rf"[*_]*+(?P<ticks>`++)(?P<path>.+?)(?<!`)(?P=ticks)(?!`)(?:{_LINE})?")
_LINE_SUFFIX = re.compile(rf"{_LINE}$")
_DRESSED = re.compile(r"\*\*(?P<bold>.+)\*\*|\[(?P<link>[^\]]+)\]\(.*\)")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_FILE_NAME = re.compile(r"(?:`[^`]*\.\w+`|[\w.-]*\.[a-zA-Z]\w*)(?:$| [-–—]+ )")


class Pointer(NamedTuple):
    """A box that points at `path`, relative to the repository, and perhaps at `target_line` of that file."""

    path: str
    target_line: int | None
    box: Box

    @property
    def line(self) -> int:
        """Where the pointer stands in the review, counted from 1."""
        return self.box.line

    @property
    def ticked(self) -> bool:
        """Whether a person has marked it as read."""
        return self.box.ticked

    @property
    def note(self) -> str:
        """What it says after the path."""
        quoted = _QUOTED.match(self.box.text)
        rest = self.box.text[quoted.end() :] if quoted else "".join(self.box.text.split(None, 1)[1:])
        return rest.lstrip(" *_:").removeprefix("—").removeprefix("–").removeprefix("- ").strip()


class Chunk(NamedTuple):
    """A `##` section on the lines from `line` to `last_line`, counted from 1."""

    title: str
    line: int
    last_line: int
    pointers: tuple[Pointer, ...]


class Review(NamedTuple):
    """A review's chunks, all of its pointers (even those outside any chunk), and what there is to mend."""

    chunks: tuple[Chunk, ...]
    pointers: tuple[Pointer, ...]
    findings: tuple[Finding, ...]


@lru_cache(maxsize=2)
def parse(text: str) -> Review:
    """Read a review file; any text can be read."""
    document = read(text)
    findings = [*document.findings, *_header_findings(document)]
    pointers: list[Pointer] = []
    spans: list[tuple[str, int, int, slice]] = []
    in_chunk = False
    for heading, boxes, last_line in document.sections:
        first = len(pointers)
        for box in boxes:
            if place := parse_place(box.text):
                pointers.append(Pointer(*place, box))
                findings += box.findings
            elif _FILE_NAME.match(box.text):
                findings.append(Finding(box.line, "a pointer to a file in the root needs `./` before the name"))
        if heading.level == 2:
            spans.append((heading.title, heading.line, last_line, slice(first, len(pointers))))
        elif heading.level > 2 and in_chunk:
            title, line, _, span = spans[-1]
            spans[-1] = (title, line, last_line, slice(span.start, len(pointers)))
        in_chunk = heading.level == 2 or (heading.level > 2 and in_chunk)
    chunks = tuple(Chunk(title, line, last_line, tuple(pointers[span])) for title, line, last_line, span in spans)
    if not any(chunk.pointers for chunk in chunks):
        line = chunks[0].line if chunks else 1
        findings.append(Finding(line, "a review needs a `##` chunk with pointers such as `- [ ] ./path#12 — note`"))
    return Review(chunks, tuple(pointers), tuple(sorted(findings)))


def unticked(text: str) -> Sequence[Pointer]:
    """Return the pointers that nobody has marked as read."""
    return [pointer for pointer in parse(text).pointers if not pointer.ticked]


def tick(text: str, paths: Iterable[str] | None = None, *, ticked: bool = True) -> str:
    """Return the review with the pointers at these paths, or all of them, so ticked."""
    wanted = None if paths is None else set(map(shown_path, paths))
    chosen = (pointer.box for pointer in parse(text).pointers if wanted is None or pointer.path in wanted)
    return "".join(with_ticks(text, {box: ticked for box in chosen if box.ticked != ticked}))


def comment(
    text: str, body: str, path: str | None = None, line: int | None = None, last_line: int | None = None
) -> str:
    """Return the review with a comment added, on some lines of a file if those are given."""
    if not body.strip():
        raise UsageError("the comment is empty")
    place = place_of(Comment(body, path, line, last_line))
    return f"{text.rstrip()}\n\n**Comment**{place}:\n\n{fenced(body.lstrip(chr(10)))}\n"


def reworded(before: str, after: str) -> bool:
    """Return whether a review's words changed, which ticks, wrapping and a formatter's work do not do."""
    if before == after:
        return False
    # Mere spacing can unmake a pointer, which must not pass for having ticked it.
    return len(parse(before).pointers) != len(parse(after).pointers) or not same_words(before, after)


def _header_findings(document: Document) -> Iterator[Finding]:
    first = next((number for number, line in enumerate(document.lines, 1) if line.strip()), 1)
    headings = (section.heading for section in document.sections[1:2])
    if not any(heading.line == first and heading.level == 1 and _TITLE.match(heading.title) for heading in headings):
        yield Finding(first, "the first line must be `# Review: <id>`")
    if not _BASE.search("\n".join(document.lines)):
        yield Finding(first, "the comment `<!-- base: <id> -->` is missing")


def parse_place(text: str) -> tuple[str, int | None] | None:
    """Return the path and the line that a text starts with, if it starts as a pointer's does."""
    line = None
    if quoted := _QUOTED.match(text):
        path, line = quoted["path"], quoted["line"]
        if path[0] == path[-1] == " ":
            path = path[1:-1]
    else:
        path = _bare_path(text)
    if not line and (suffix := _LINE_SUFFIX.search(path)):
        path, line = path[: suffix.start()], suffix["line"]
    if "/" not in path and not (path and line):
        return None
    return path.removeprefix("./") or ".", int(line) if line else None


def _bare_path(text: str) -> str:
    word = text.split(None, 1)[0].rstrip(":,") if text else ""
    if dressed := _DRESSED.fullmatch(word):
        word = dressed["bold"] or dressed["link"]
    # Formatters take the underscores of `__init__.py` for emphasis: one respells them, another escapes them.
    word = word.replace("**", "__")
    return _ESCAPE.sub(r"\1", word) if "\\" in word else word
