"""Users' text on its way in from a file, and on its way out to a shell."""

import os
import re
import shlex
from pathlib import Path

from gtd.errors import RepositoryError

MAX_FILE_BYTES = 4 * 1024 * 1024


def read_file(path: Path) -> bytes | None:
    """Return the bytes of a config or steering file, or None if there is no such file."""
    try:
        # Opening a pipe or a device could wait for ever.
        if not path.is_file():
            return None
        with path.open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise RepositoryError(f"cannot read {path}: {error.strerror}") from error


def decode(data: bytes, name: str) -> str:
    """Return a file's text with no byte order mark and with `\\n` for line ends."""
    if len(data) > MAX_FILE_BYTES:
        raise RepositoryError(f"{name} is over the limit of {MAX_FILE_BYTES // 1024**2} MiB")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise RepositoryError(f"{name}:{line}: not UTF-8 text", "Save the file as UTF-8.") from error
    if "\0" in text:
        raise RepositoryError(f"{name} holds NUL bytes, so it is not UTF-8 text", "Save the file as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str | None:
    """Return the text of a config or steering file, or None if there is no such file."""
    data = read_file(path)
    return None if data is None else decode(data, str(path))


def added_lines(text: str, *earlier: str) -> str:
    """Return the lines of a text that none of its earlier versions has, with the blank lines between them."""
    known = {line.strip() for version in earlier for line in version.split("\n")} - {""}
    return "\n".join(line for line in text.split("\n") if line.strip() not in known).strip()


def unfenced(text: str) -> str:
    """Return what is inside a code fence that goes around the whole text, or else the text."""
    found = re.fullmatch(r"\s*(`{3,}|~{3,})[^`\n]*\n(.*?)\n?[ \t]*\1\s*", text, re.DOTALL)
    return f"{found[2]}\n" if found else text


def quote(text: str) -> str:
    """Return one bash word that stands for exactly this text."""
    if text.replace("\n", "").isprintable():
        return shlex.quote(text)
    # Spelled out, so that a name that is not UTF-8 survives JSON and a control character never reaches a terminal.
    return (
        "$'" + "".join(chr(b) if 32 <= b < 127 and b not in b"'\\" else f"\\x{b:02x}" for b in os.fsencode(text)) + "'"
    )


def printable(text: str) -> str:
    """Return text that is safe on one line of a terminal."""
    return text if text.isprintable() else repr(text)


def escaped_lines(text: str) -> list[str]:
    """Return the lines of a text, with whatever could give a terminal orders spelled out."""
    return [line if line.isprintable() else repr(line)[1:-1] for line in text.expandtabs().split("\n")]


def counted(count: int, noun: str) -> str:
    """Return a number with its noun, in the plural unless it is 1."""
    return f"{count} {noun}{'s' * (count != 1)}"
