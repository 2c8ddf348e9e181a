"""What one run has to pass on to the next and history cannot hold, in a file in the worktree's git dir."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

import gtd
from gtd.stored import JOURNAL
from gtd_drivers.system.files import write_atomically


class JournalRecord(NamedTuple):
    """A place in a process is given as the id of its tip, so it lapses with the next landing."""

    shown: str | None = None
    """The gate or stall that a person has seen."""
    config: Mapping[str, str] = {}
    """The digest of each config file as an agent found it, until they are known to be the same still."""
    working: int | None = None
    """The id of the driver's process, while its agent or script runs."""
    spent: gtd.Usage = gtd.Usage()
    """What agents have spent that no landing records."""
    spent_at: str | None = None
    estimated: bool = False
    """Whether some of this process's cost was worked out from tokens, which history does not say."""
    left_out: Mapping[str, int | None] = {}
    """The files that an agent made in this process and that no turn holds, since git ignores them; with stamps."""
    begun: str | None = None
    """The turn that has begun and has yet to land. The remaining fields are about it."""
    finished: str | None = None
    """The same, once the agent has seen it through."""
    changed_nothing: bool = False
    """Whether the run stopped over all that was pending, so that the turn stands once that is gone."""
    heard: Sequence[str] = ()
    """The ids of the person's notes that the prompt held."""
    written: Mapping[str, int | None] = {}
    """The files that the agent alone has written, each with its stamp as the agent left it."""
    ignored: Sequence[str] = ()
    """What git ignored when the agent began."""


class Journal:
    """The record of one worktree, to be used with its lock held."""

    def __init__(self, git_dir: Path) -> None:
        self._path = git_dir / JOURNAL
        try:
            stored = json.loads(self._path.read_bytes())
            cost, tokens, model = stored.pop("spent")
            spent = gtd.Usage(cost and Decimal(cost), tokens and gtd.Tokens(*tokens), model)
            self.record = JournalRecord(**stored, spent=spent)
        except FileNotFoundError:
            self.record = JournalRecord()
        except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
            hint = "Check that the gtd config is as you want it, then delete that file."
            raise gtd.RepositoryError(f"{self._path} is damaged", hint) from error

    def update(self, **fields: Any) -> None:
        """Change some fields, on disk as well and in one step."""
        record = self.record._replace(**fields)
        if record != self.record:
            write_atomically(self._path, json.dumps(record._asdict(), default=str))
            self.record = record

    def begin_turn(self, tip: str) -> None:
        """Forget what was noted of any turn but the one after `tip`."""
        if self.record.begun != tip:
            self.update(begun=tip, changed_nothing=False, heard=(), written={}, ignored=())

    def end_turn(self) -> None:
        """Forget all that a landing has made history of."""
        kept = {name: getattr(self.record, name) for name in ("config", "estimated", "left_out")}
        self.update(**JournalRecord(**kept)._asdict())

    def catch_up(self, position: gtd.Position) -> None:
        """Forget what belongs to a process that is over, and spending that a killed driver landed."""
        if not position.turns:
            self.update(left_out={}, estimated=False)
        landed = gtd.has_landed(self.record.spent, self.record.spent_at, position.turns)
        if landed or not (position.turns or position.kind == "prompt"):
            self.update(spent=gtd.Usage(), spent_at=None)

    @contextmanager
    def working(self, config_files: Iterable[Path]) -> Iterator[None]:
        """Note that an agent or a script runs, and the config as it finds it."""
        self.update(config={str(path): _digest(path) for path in config_files}, working=os.getpid())
        try:
            yield
        finally:
            self.update(config=self.record.config if self._changed_config() else {}, working=None)

    def check_config(self) -> list[Path]:
        """Return the watched files that differ; if none does, the watch ends and the config is the person's again."""
        if not (changed := self._changed_config()):
            self.update(config={})
        return changed

    def _changed_config(self) -> list[Path]:
        return [Path(name) for name, digest in self.record.config.items() if _digest(Path(name)) != digest]


def _digest(path: Path) -> str:
    try:
        if not path.is_file():
            return "other" if path.exists() else "absent"
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except PermissionError:
        return "unreadable"
