"""The patterns on edges: `C` for no changes, or a status and a glob."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from gtd.errors import ConfigError
from gtd.workflow.findings import quoted

CLEAN = "C"
ANY = "*"
STATUSES = ("A", "M", "D")


class Pattern(NamedTuple):
    """A rendered pattern; `tokens` is the glob cut into `*`, `**`, `**/` and the literal text between them."""

    status: str
    glob: str
    tokens: tuple[str, ...]

    @staticmethod
    @lru_cache(maxsize=4096)
    def parse(rendered: str) -> "Pattern":
        words = rendered.strip().split(maxsplit=1)
        if words == [CLEAN]:
            return Pattern(CLEAN, "", ())
        if len(words) != 2 or words[0] not in (*STATUSES, ANY):
            raise ConfigError(f'{quoted(rendered)} is not a pattern: write "C", or A, M, D or *, a space and a glob')
        segments = [segment for segment in words[1].split("/") if segment not in ("", ".")]
        if words[1].startswith("/") or ".." in segments or not segments:
            raise ConfigError(f"the pattern {quoted(rendered)} can never match: name files from the repository's root")
        glob = "/".join(segments)
        tokens = re.findall(r"\*\*+/?|\*|[^*]+", re.sub(r"\*{3,}", "**", glob)) if "*" in glob else [glob]
        return Pattern(words[0], glob, tuple(tokens))

    @property
    def literal(self) -> str | None:
        """The one path that the glob names, if it has no star."""
        return self.glob if self.glob and "*" not in self.glob else None

    def fits(self, status: str, path: str) -> bool:
        """Say whether one change fits; none fits `C`."""
        return self.status in (status, ANY) and (self.glob == "**" or _glob_fits(self.tokens, path))

    def matches(self, changes: Sequence[tuple[str, str]]) -> bool:
        """Say whether the pending changes as a whole take an edge with this pattern."""
        if self.status == CLEAN:
            return not changes
        return any(self.fits(status, path) for status, path in changes)


def fits_any(globs: Sequence[str], path: str) -> bool:
    return any(Pattern.parse(f"{ANY} {glob}").fits(ANY, path) for glob in globs)


def lies_in(places: Sequence[str], path: str) -> bool:
    """Say whether a path is one of these files, or is in one of these folders."""
    return any(path == place or path.startswith(f"{place}/") for place in places)


def _glob_fits(tokens: Sequence[str], path: str) -> bool:
    for token in tokens:
        if token[0] != "*" and token not in path:
            return False
    # Every offset that the tokens so far can reach is followed at once, so there is no backtracking to run away.
    offsets: Sequence[int] = (0,)
    for token in tokens:
        if not (offsets := _advance(offsets, token, path)):
            return False
    return offsets[-1] == len(path)


def _advance(offsets: Sequence[int], token: str, path: str) -> Sequence[int]:
    if token == "**":
        return range(offsets[0], len(path) + 1)
    if token == "**/":
        return sorted({*offsets, *(at + 1 for at in range(offsets[0], len(path)) if path[at] == "/")})
    if token != "*":
        return [at + len(token) for at in offsets if path.startswith(token, at)]
    reached: list[int] = []
    for at in offsets:
        if not reached or at > reached[-1]:
            slash = path.find("/", at)
            reached.extend(range(at, (len(path) if slash < 0 else slash) + 1))
    return reached
