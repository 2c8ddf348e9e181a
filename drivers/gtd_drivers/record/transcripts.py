"""What an agent was told, said and did in one turn, or what a script printed: JSON lines that stay on this machine."""

import json
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import gtd
from gtd_drivers import events
from gtd_drivers.record.capped import CappedFile, shortened
from gtd_drivers.record.masking import Secrets

LIVE_TRANSCRIPT = "gtd-turn.jsonl"
KEPT_BYTES = 128 * 1024
_MAX_LINE_BYTES = KEPT_BYTES // 2


class Transcript:
    """The transcript of the turn under way, which lasts through failed attempts and runs until the turn lands."""

    def __init__(self, git_dir: Path, common_dir: Path, secrets: Secrets) -> None:
        self._path = git_dir / LIVE_TRANSCRIPT
        self._common_dir = common_dir
        self._secrets = secrets

    def add_prompt(self, prompt: str) -> None:
        time = datetime.now(UTC).isoformat(timespec="milliseconds")
        self._add(_spelled({"type": "prompt", "time": time, "text": self._secrets.mask(prompt)}))

    def add(self, event: events.Event) -> None:
        if event != events.Said(""):
            self._add(events.to_json(self._secrets.mask(event)))

    def keep_for(self, commit: gtd.Commit) -> None:
        """Make this the transcript of a turn that has landed, and begin the next one's."""
        if self._path.exists():
            place = gtd.transcript_path(self._common_dir, commit)
            place.parent.mkdir(parents=True, exist_ok=True)
            self._path.replace(place)

    def discard(self) -> None:
        self._path.unlink(missing_ok=True)

    def last_words(self) -> str:
        """Return the end of what the agent last said in its latest attempt."""
        return gtd.last_words(self._path)

    def _add(self, line: str) -> None:
        keep = _MAX_LINE_BYTES
        while len(line) > _MAX_LINE_BYTES:
            keep //= 2
            line = _spelled(_smaller(json.loads(line), keep))
        with closing(CappedFile(self._path, KEPT_BYTES, b'{"type":"cut","bytes":%d}\n')) as file:
            file.write(f"{line}\n".encode())


def _spelled(entry: object) -> str:
    return json.dumps(entry, separators=(",", ":"))


def _smaller(value: object, keep: int) -> object:
    match value:
        case dict():
            return {name: _smaller(field, keep) for name, field in value.items()}
        case list():
            return [_smaller(item, keep) for item in value[:keep]]
        case str():
            return shortened(value, keep)
    return value
