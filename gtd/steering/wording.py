"""Tells a change of words from a change of layout, such as a formatter or a ticked box makes."""

import html
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from gtd.steering.document import LINE_END, ODD_SPACE, match_box

_ESCAPE = re.compile(r"\\(?![^\W_])")
_MARKERS = re.compile(r"(?:\s*+(?:[>|]|(?:[-+*•]|#{1,6})(?!\S)|\d{1,9}[.)](?=\s+\S)))*+")
_RULE = re.compile(r"[-=*_:|\s]{3,}|=+|-+")
_FENCE = re.compile(r"^\s*~{3,}")
_CLOSER = re.compile(r"(?:\||(?<=\s)#++)\s*+$")
# Scripts that put no space between words wrap anywhere, so each of their characters stands alone.
_LETTER = r"[^\W_\u0e00-\u0eff\u3040-\u9fff]"
_WORD = re.compile(rf"{_LETTER}+|`+|\S")
# A run of `*` or `_`, unless it is inside a word (snake_case) or stands alone (2 * 3).
_EMPHASIS = re.compile(r"(?<![*_])(?:(?<=[^\W_])[*_]++(?![^\W_])|(?<!\S)[*_]++(?=\S)|(?<=[^\w\s])[*_]++)")


class _Word(NamedTuple):
    text: str
    layout: bool
    """Whether it may be mere markup. A dash that wrapping moved to the start of a line looks just like a bullet."""


def same_words(one: str, other: str) -> bool:
    """Return whether two texts say the same, word for word and sign for sign."""
    ours, theirs = _words(one), _words(other)
    left, right = next(ours, None), next(theirs, None)
    while left or right:
        if left and right and left.text == right.text:
            left, right = next(ours, None), next(theirs, None)
        elif left and left.layout:
            left = next(ours, None)
        elif right and right.layout:
            right = next(theirs, None)
        else:
            return False
    return True


def _words(text: str) -> Iterator[_Word]:
    for raw in LINE_END.split(unicodedata.normalize("NFC", ODD_SPACE.sub(" ", text))):
        line = _ESCAPE.sub("", html.unescape(raw))
        if (box := match_box(line)) and box["lead"].strip():
            # The box itself counts: taking it away is no way to sign off.
            yield _Word("[ ]", layout=False)
            line = box["mark"].strip("xX") + line[box.end() :]
        markers = _RULE.fullmatch(line) or _MARKERS.match(line)
        start = markers.end() if markers else 0
        closer = _CLOSER.search(line, start)
        stop = closer.start() if closer else len(line)
        yield from _split(line[:start], layout=True)
        yield from _split(_EMPHASIS.sub("", _FENCE.sub("`", line[start:stop])), layout=False)
        yield from _split(line[stop:], layout=True)


def _split(text: str, *, layout: bool) -> Iterator[_Word]:
    for word in _WORD.findall(text.replace("*", "_")):
        yield _Word("`" if word[0] == "`" else word, layout)
