"""Output of any length, kept small: its start says what was to be done, and its end what came of it."""

import os
import re
from pathlib import Path

from gtd_drivers.system.children import Tail

_GAP = "\n[…]\n"


class Excerpt:
    """A sink that keeps the first and the last `keep` bytes."""

    def __init__(self, keep: int = 8192) -> None:
        self._keep = keep
        self._start = b""
        self._end = Tail(keep)
        self._size = 0

    def __call__(self, chunk: bytes) -> None:
        room = self._keep - len(self._start)
        self._start += chunk[:room]
        self._end(chunk[room:])
        self._size += len(chunk)

    @property
    def text(self) -> str:
        gap = _GAP.encode() if self._size > 2 * self._keep else b""
        return (self._start + gap + self._end.data).decode(errors="replace").strip()


def shortened(text: str, keep: int) -> str:
    """Return a text, or its first and last `keep` characters."""
    return text if len(text) <= 2 * keep else f"{text[:keep]}{_GAP}{text[-keep:]}"


class CappedFile:
    """A file to append to, which drops its middle whenever it has grown to four times `keep` bytes.

    In place of the middle stands the line `marker`, whose `%d` is the number of bytes dropped so far. Cuts fall
    between lines, unless a line is longer than `keep`.
    """

    def __init__(self, path: Path, keep: int, marker: bytes) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._path = path
        self._keep = keep
        self._marker = marker
        self._file = path.open("ab", buffering=0)

    def write(self, data: bytes) -> None:
        self._file.write(data)
        if os.fstat(self._file.fileno()).st_size > 4 * self._keep:
            self._drop_middle()

    def clear(self) -> None:
        self._file.truncate(0)

    def close(self) -> None:
        self._file.close()

    def _drop_middle(self) -> None:
        data, keep = self._path.read_bytes(), self._keep
        start = data.find(b"\n", keep, 2 * keep) + 1 or keep
        end = data.find(b"\n", -keep, -1) + 1 or len(data) - keep
        earlier = re.compile(re.escape(self._marker).replace(b"%d", rb"(\d+)")).match(data, start)
        dropped = int(earlier[1]) + end - earlier.end() if earlier else end - start
        self._file.truncate(start)
        self._file.write(b"\n" * (data[start - 1] != ord("\n")) + self._marker % dropped + data[end:])
