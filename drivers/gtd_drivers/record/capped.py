"""Output of any length, kept small: its start says what was to be done, and its end what came of it."""

import os
import re
from pathlib import Path

_GAP = "\n[…]\n"


class Excerpt:
    """A sink that keeps the first `head` and the last `tail` bytes, however many there are."""

    def __init__(self, head: int = 8192, tail: int = 8192) -> None:
        self.size = 0
        self._head_limit, self._tail_limit = head, tail
        self._head = self._tail = b""

    def __call__(self, chunk: bytes) -> None:
        room = self._head_limit - len(self._head)
        self._head += chunk[:room]
        self._tail = (self._tail + chunk[room:])[-self._tail_limit :]
        self.size += len(chunk)

    @property
    def left_out(self) -> int:
        return self.size - len(self._head) - len(self._tail)

    @property
    def text(self) -> str:
        gap = _GAP.encode() if self.left_out else b""
        return (self._head + gap + self._tail).decode(errors="replace").strip()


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
