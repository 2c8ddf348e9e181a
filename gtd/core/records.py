"""Values as JSON: evidence and notes in trailers, and the receipt that the suite runner leaves."""

import json
import re
from typing import Any, NamedTuple

from gtd.core.values import Counts, Evidence, EvidenceFinding, Note


class Receipt(NamedTuple):
    """What the runner says of its run at the commit `tip`; `green` is None if it had no need to run."""

    tip: str
    tree: str
    command: str
    green: bool | None
    counts: Counts | None
    evidence: Evidence | None
    red_at_start: bool
    stop: str | None
    """Why the run is neither green nor red, and needs a person."""

    @property
    def text(self) -> str:
        """The content of the file `RECEIPT`."""
        return dump(document(self))

    @staticmethod
    def parse(data: bytes) -> "Receipt | None":
        """Return the receipt in such a file; a malformed one says nothing."""
        return _receipt(load(data))


def dump(value: object) -> str:
    """Spell a value on one line that a commit message can hold."""
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()


def load(text: str | bytes) -> object:
    """Return the value of a JSON text; a malformed one says nothing."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def document(value: Any) -> dict[str, object]:
    """Return a named tuple, and all that it holds, for JSON with the protocol's camel-case keys."""
    return {
        re.sub("_(.)", lambda found: found[1].upper(), name): _plain(item) for name, item in value._asdict().items()
    }


def _plain(value: object) -> object:
    if hasattr(value, "_asdict"):
        return document(value)
    return [_plain(item) for item in value] if isinstance(value, tuple) else value


def evidence(value: object) -> Evidence | None:
    match value:
        case {"findings": list(listed), **rest}:
            findings = tuple(filter(None, map(_finding, listed)))
            before, after = _counts(rest.get("before")), _counts(rest.get("after"))
            return Evidence(True, findings, before, after, str(rest.get("code", "")))
    return None


def note(value: object) -> Note | None:
    match value:
        case {"id": str(name), "text": str(text), **rest}:
            return Note(name, text, rest.get("heard") is True)
    return None


def _receipt(value: object) -> Receipt | None:
    match value:
        case {"tip": str(tip), **rest}:
            green, stop = rest.get("green"), rest.get("stop")
            return Receipt(
                tip,
                tree=str(rest.get("tree") or tip),
                command=str(rest.get("command")),
                green=green if isinstance(green, bool) else None,
                counts=_counts(rest.get("counts")),
                evidence=evidence(rest.get("evidence")),
                red_at_start=rest.get("redAtStart") is True,
                stop=stop if isinstance(stop, str) else None,
            )
    return None


def _finding(value: object) -> EvidenceFinding | None:
    match value:
        case {"kind": str(kind), "paths": list(paths), "text": str(text)}:
            return EvidenceFinding(kind, tuple(map(str, paths)), text)
    return None


def _counts(value: object) -> Counts | None:
    match value:
        case {"passed": int(passed), "failed": int(failed), "skipped": int(skipped)}:
            return Counts(passed, failed, skipped)
    return None
