"""The file in the git dir that maps our session ids to a client's, and holds each one's running total."""

import json
from pathlib import Path
from typing import NamedTuple

import gtd
from gtd_drivers.agents.usage import count, parse_dollars
from gtd_drivers.system.files import write_atomically

_FILE = "gtd-sessions.json"
_KEPT = 200


class Conversation(NamedTuple):
    """A session as the client knows it; `total` is None if what it has spent is unknown."""

    id: str
    total: gtd.Usage | None
    cached: int = 0
    """The input tokens of the total that came from the cache."""
    failed: bool = False
    """Whether its last call failed for no known cause."""


class SessionStore:
    """The entry for one of our sessions with one agent."""

    def __init__(self, git_dir: Path, agent: str, session: str) -> None:
        self._path = git_dir / _FILE
        self._key = f"{agent} {session}"
        self._saved: Conversation | None = None

    def load(self) -> Conversation | None:
        match entry := self._entries().get(self._key):
            case {"id": str(session), **rest}:
                return Conversation(
                    session, _usage(rest.get("total")), count(entry, "cached"), bool(rest.get("failed"))
                )
        return None

    def save(self, conversation: Conversation) -> None:
        if conversation == self._saved:
            return
        entry: dict[str, object] = conversation._asdict()
        if total := conversation.total:
            entry["total"] = {"cost": None if total.cost is None else str(total.cost), "tokens": total.tokens or (0, 0)}
        others = [(key, value) for key, value in self._entries().items() if key != self._key]
        write_atomically(self._path, json.dumps(dict([*others[-_KEPT:], (self._key, entry)])))
        self._saved = conversation

    def _entries(self) -> dict[str, object]:
        try:
            entries = json.loads(self._path.read_bytes())
        except (FileNotFoundError, ValueError):
            # Losing the file costs only the conversations.
            return {}
        return entries if isinstance(entries, dict) else {}


def _usage(total: object) -> gtd.Usage | None:
    match total:
        case {"cost": cost, "tokens": [int(read), int(written)]}:
            return gtd.Usage(parse_dollars(cost), gtd.Tokens(read, written))
    return None
