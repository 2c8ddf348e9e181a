"""Putting anyone's text and any path into a steering file, so that it stays text."""

import re

from gtd.steering import Comment
from gtd.steering.document import LINE_END, Box


def fenced(text: str) -> str:
    """Return a block in which nothing is a heading or a box."""
    fence = "`" * max(3, _longest_ticks(text) + 1)
    return f"{fence}text\n{_storable(LINE_END.sub(chr(10), text)).rstrip(chr(10))}\n{fence}"


def one_line(text: str) -> str:
    """Return words that can follow a box, where nothing that they hold starts a heading, a box or a comment."""
    return " ".join(_storable(text).split()).replace("<!--", r"\<!--")


def shown_path(path: str) -> str:
    """Return a path as a line of text can hold it."""
    return "".join(character if character.isprintable() else "?" for character in path)


def spelled_path(path: str, lines: str = "") -> str:
    """Return a path, with any line numbers, as a pointer spells it."""
    spelled = "./" if path == "." else f"./{shown_path(path)}"
    if re.search(r"[^\w./-]", spelled, re.ASCII):
        ticks = "`" * (_longest_ticks(spelled) + 1)
        spelled = f"`{spelled}`" if ticks == "`" else f"{ticks} {spelled} {ticks}"
    # Without a number, the end of such a name could be read as one.
    return f"{spelled}#{lines or 1}" if lines or "#" in path else spelled


def place_of(comment: Comment) -> str:
    """Return the words that say what a comment is about, with a space before them if there are any."""
    lines = "-".join(map(str, dict.fromkeys(filter(None, (comment.line, comment.last_line)))))
    return f" on {spelled_path(comment.path, lines)}" if comment.path else ""


def with_ticks(text: str, ticks: dict[Box, bool]) -> list[str]:
    """Return the lines of a text, each with its end, with these boxes well typed and so ticked."""
    lines = re.split(r"(?<=\n)|(?<=\r)(?!\n)", text)
    for box, ticked in ticks.items():
        line = lines[box.line - 1]
        start, stop, typed = box.edit(line, ticked=ticked)
        lines[box.line - 1] = line[:start] + typed + line[stop:]
    return lines


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _storable(text: str) -> str:
    return text.replace("\0", " ").encode(errors="replace").decode()
