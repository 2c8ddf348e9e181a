"""An agent's words and tools, from the transcript of a landed turn or of the one under way."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from pathlib import Path

from gtd_drivers.web.documents import Document
from gtd_drivers.web.prose import prose, verbatim

_SAID = "message_update"


class WordJoiner:
    """An agent's words come in pieces, and Markdown can only be read whole."""

    def __init__(self) -> None:
        self._words = ""
        self._has_agent = False

    def entries(self, events: Iterable[Mapping[str, object]]) -> Iterator[Document]:
        """Yield the events; one of words has all of them so far, and `continues` if it takes the last one's place."""
        for is_said, group in groupby(events, lambda event: event.get("type") == _SAID):
            if is_said:
                continues = bool(self._words)
                self._words += "".join(str(event.get("text", "")) for event in group)
                if self._words:
                    yield {
                        "type": _SAID,
                        "text": (prose if self._has_agent else verbatim)(self._words),
                        "continues": continues,
                    }
            else:
                self._words = ""
                others = list(map(dict, group))
                # Without a prompt, the words are what a script printed.
                self._has_agent |= any(event.get("type") in ("prompt", "cut") for event in others)
                yield from others


class TranscriptReader:
    """Reads a file of JSON lines as it grows, and from the top again when it has been replaced."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._offset = 0
        self._last_line = b""
        self._joiner = WordJoiner()

    def read(self) -> tuple[list[Document], bool]:
        """Return the new entries, and whether those that were read before are gone."""
        try:
            with self._path.open("rb") as file:
                # Every line has its time in it, so no other transcript has this one in the same place.
                file.seek(self._offset - len(self._last_line))
                replaced = file.read(len(self._last_line)) != self._last_line
                file.seek(0 if replaced else self._offset)
                lines = [line for line in file if line.endswith(b"\n")]
        except FileNotFoundError:
            replaced, lines = self._offset > 0, []
        if replaced:
            self._offset, self._last_line, self._joiner = 0, b"", WordJoiner()
        if lines:
            self._offset, self._last_line = self._offset + sum(map(len, lines)), lines[-1]
        return list(self._joiner.entries(filter(None, map(_parse, lines)))), replaced


def _parse(line: bytes) -> Document | None:
    try:
        entry = json.loads(line)
    except ValueError:
        return None  # A line that a kill cut short.
    return entry if isinstance(entry, dict) else None
