"""The mistakes in a config, gathered so that one error can list them all."""

from collections.abc import Iterable
from typing import NoReturn, Protocol

from gtd.errors import ConfigError

MAX_FINDINGS = 100


class Located(Protocol):
    @property
    def origin(self) -> str: ...


class Findings:
    """Collects mistakes, each with the file and line where it was made."""

    def __init__(self) -> None:
        self._lines: list[str] = []

    def __len__(self) -> int:
        return len(self._lines)

    def add(self, at: Located, message: str) -> None:
        self.note(f"{at.origin}: {message}")

    def note(self, line: str) -> None:
        """Add a finding that names its own place."""
        self._lines.append(line)
        if len(self._lines) > MAX_FINDINGS:
            self._lines[-1] = f"stopped after {MAX_FINDINGS} findings"
            raise self._error()

    def stop(self, at: Located, message: str) -> NoReturn:
        """Add a finding that leaves nothing further worth checking."""
        self.add(at, message)
        raise self._error()

    def raise_any(self) -> None:
        if self._lines:
            raise self._error()

    def _error(self) -> ConfigError:
        return ConfigError("workflow config:" + "".join(f"\n  - {line}" for line in dict.fromkeys(self._lines)))


def quoted(text: str) -> str:
    """Return a user's word in quotes, short and on one line."""
    short = text if len(text) <= 120 else f"{text[:120]}…"
    return f'"{short}"' if short.isprintable() else repr(short)


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return a clause that names the nearest known word, or nothing if none is near."""
    from difflib import get_close_matches
    from itertools import islice

    spelled = {name[:80].lower(): name for name in islice(known, 300)}
    near = get_close_matches(word[:80].lower(), spelled, n=1)
    return f"; did you mean {quoted(spelled[near[0]])}?" if near else ""
