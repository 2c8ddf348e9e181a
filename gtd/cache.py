"""Results kept between runs of the commands, which spares most of them the import of PyYAML, Jinja and markdown-it.

A result is stored with the inputs that it was made from, and used again only while each of them reads the same.
"""

import os
import pickle
import sys
import time
import zlib
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

SLOTS = 256
"""Files for each kind of result. A key overwrites whatever had its slot, so the cache never needs cleaning."""
VARIANTS = 4
"""Results for each key, so that two repositories, or two commands, do not keep displacing each other's."""
MAX_BYTES = 1024 * 1024

_IMPORTED_AT = time.time_ns()

T = TypeVar("T")


class Inputs:
    """Reads each input of a result once, and notes what it was."""

    def __init__(self, read: Callable[[Any], object]) -> None:
        self._read = read
        self._values: dict[Hashable, object] = {}
        self.noted: dict[Hashable, str] = {}
        self.complete = True
        """Whether the result depends on nothing but what is noted."""

    def __getitem__(self, name: Hashable) -> object:
        if name not in self._values:
            self._values[name] = value = self._read(name)
            self.noted[name] = repr(value)
            # An object that prints as its address does not say what it holds.
            self.complete &= " at 0x" not in self.noted[name]
        return self._values[name]

    def are_as(self, noted: Mapping[Hashable, str]) -> bool:
        """Compare in the order of reading, so as to read nothing that making the result afresh would not."""
        try:
            return all(repr(self[name]) == before for name, before in noted.items())
        except Exception:  # Making the result afresh meets the same error, and reports it.
            return False


class UserCache(NamedTuple):
    """The user's cache. A host that fills many templates imports Jinja anyway, and has no use for `renderings`."""

    directory: Path
    renderings: bool


_store: ContextVar[UserCache | None] = ContextVar("store", default=None)


def find(env: Mapping[str, str], root: Path, *, renderings: bool) -> UserCache | None:
    """Return the user's cache, unless another user, or the repository at `root`, could have filled it."""
    homes = (env.get("XDG_CACHE_HOME", ""), os.path.join(env.get("HOME", ""), ".cache"))
    if home := next(filter(os.path.isabs, homes), None):
        directory = Path(os.path.realpath(f"{home}/gtd"))
        with suppress(OSError):
            if not directory.is_relative_to(root) and _installation() and _make_private(directory):
                return UserCache(directory, renderings)
    return None


@contextmanager
def using(store: UserCache | None) -> Iterator[None]:
    """Keep results in this store, or in none, for the length of the block."""
    token = _store.set(store)
    try:
        yield
    finally:
        _store.reset(token)


def current() -> UserCache | None:
    return _store.get()


def remembered(kind: str, key: object, make: Callable[[Inputs], T], read: Callable[[Any], object] = str) -> T:
    """Return what `make` returns, which may depend only on `key` and on the inputs that it reads with `read`."""
    inputs, store = Inputs(read), _store.get()
    if store is None:
        return make(inputs)
    name = repr((__file__, key)).encode()
    path = store.directory / f"{kind}-{zlib.crc32(name) % SLOTS}"
    header = _installation().encode() + name
    kept: list[tuple[Mapping[Hashable, str], T]] = _load(path, header) or []
    for noted, result in kept:
        if inputs.are_as(noted):
            return result
    result = make(inputs)
    if inputs.complete:
        _save(path, header, [(inputs.noted, result), *kept][:VARIANTS])
    return result


def _make_private(directory: Path) -> bool:
    # Under sudo, HOME may still be the user's, who could then not use a folder made there.
    nearest = next(path for path in (directory, *directory.parents) if path.exists())
    if nearest.stat().st_uid != os.geteuid():
        return False
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    return not directory.stat().st_mode & 0o077


@cache
def _installation() -> str:
    """Return what changes with the code that makes results, as a version number does not in a checkout.

    It is empty if the files are newer than the code that runs, whose results must not pass for theirs.
    """
    package = Path(__file__).parent
    paths = [f"{package}/{name}" for name in ("cache.py", "text.py", "steering/blocks.py")]
    for part in ("workflow", "builtin"):
        for folder, _, names in os.walk(f"{package}/{part}"):
            paths += (f"{folder}/{name}" for name in names if "__pycache__" not in folder)
    files = [(stat.st_ino, stat.st_ctime_ns) for stat in map(os.stat, paths)]
    return repr((sys.version, files)) if all(changed <= _IMPORTED_AT for _, changed in files) else ""


def _load(path: Path, header: bytes) -> Any:
    with suppress(Exception):  # Unpickling can raise anything, and making the result afresh is always right.
        data = path.read_bytes()
        if data.startswith(header, 4) and data[:4] == _checksum(data[4:]):
            return pickle.loads(data[4 + len(header) :])
    return None


def _save(path: Path, header: bytes, entries: list[Any]) -> None:
    # In place: what a full disk or a second writer leaves fails the checksum, and no kill leaves a file behind.
    data = header + pickle.dumps(entries)
    if len(data) <= MAX_BYTES:
        with suppress(OSError):
            path.write_bytes(_checksum(data) + data)
    elif entries[1:]:
        _save(path, header, entries[:1])


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)
