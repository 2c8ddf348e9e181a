"""Syntax colours for the lines of a diff."""

import posixpath
import time
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Token

from gtd_drivers.web.diffs import FileLines

Runs = list[tuple[str, int]]
"""A line's stretches of one colour: the class in the page's stylesheet, and the length in UTF-16, as browsers count."""

MAX_SECONDS = 5
# Lexers are regular expressions, which can take minutes over a minified line and let no other thread run.
MAX_LINE_CHARACTERS = 2000

_COLOURS = (
    (Token.Comment.Preproc, "keyword"),
    (Token.Comment, "comment-text"),
    (Token.String, "string"),
    (Token.Number, "constant"),
    (Token.Keyword.Constant, "constant"),
    (Token.Keyword, "keyword"),
    (Token.Operator.Word, "keyword"),
    (Token.Name.Function, "name"),
    (Token.Name.Class, "name"),
    (Token.Name.Decorator, "name"),
    (Token.Name.Tag, "name"),
    (Token.Name.Builtin, "constant"),
    (Token.Name.Attribute, "constant"),
    (Token.Generic.Heading, "name"),
    (Token.Generic.Subheading, "name"),
)


def colours(path: str, file: FileLines) -> list[Runs]:
    """Return the runs of each line. Those of a language that is unknown, or that there is no time for, have none."""
    coloured: list[Runs] = [[] for _ in file.lines]
    if lexer := _lexer(posixpath.basename(path)):
        deadline = time.monotonic() + MAX_SECONDS
        # Each version is read whole, since what a line means depends on those above it.
        for absent in ("-", "+") if "-" in file.marks else ("-",):
            numbers = [number for number, mark in enumerate(file.marks) if mark != absent]
            lines = [file.lines[number] for number in numbers]
            for number, runs in zip(numbers, _runs(lexer(), lines, deadline), strict=False):
                coloured[number] = coloured[number] or runs
    return coloured


def _runs(lexer: Lexer, lines: Sequence[str], deadline: float) -> Iterator[Runs]:
    text = "".join(f"{line}\n" if len(line) <= MAX_LINE_CHARACTERS else "\n" for line in lines)
    runs: Runs = []
    # Not get_tokens(), which rewrites line endings and would put the lines out of step.
    for _, kind, value in lexer.get_tokens_unprocessed(text):
        colour = _colour(kind)
        for index, piece in enumerate(value.split("\n")):
            if index:
                yield runs
                runs = []
            length = len(piece.encode("utf-16-le", "surrogatepass")) // 2
            if runs and runs[-1][0] == colour:
                length += runs.pop()[1]
            if length:
                runs.append((colour, length))
        if time.monotonic() > deadline:
            return


@lru_cache(1024)
def _lexer(name: str) -> type[Lexer] | None:
    found: type[Lexer] | None = find_lexer_class_for_filename(name)
    return found


@cache
def _colour(kind: tuple[str, ...]) -> str:
    return next((colour for family, colour in _COLOURS if kind[: len(family)] == family), "")
