"""Keeps the values of secrets out of the feedback, the log, the events and history."""

import json
import mmap
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote

import gtd
from gtd_drivers.system.git import Git

T = TypeVar("T")

_GIVEN_NAMES = "GTD_SECRET_NAMES"
_GIVEN_MASK, _FOUND_MASK = b"[secret]", b"***"
# A shorter value may stand in a file by chance.
_UNMISTAKABLE_BYTES = 16
_URL_BYTES = 512
# One with a slash, as base64 has, must not be a port and a path.
_URL_PASSWORD = r"(://[^\s:/\"'\[]{0,200}:)([^\s/\"']{1,300}|(?!\d*/|[$%{])[^\s@\"']{1,300})(?=@)"

_SECRET_NAME = (
    r"(SECRET|TOKEN|CREDENTIAL)S?(_|\d|$)|PASS(WORD|WD|PHRASE)|(^|_)(DB)?PASS(_|\d|$)|_(PWD?|PAT|AUTH|SALT)$"
    r"|(API|ACCESS|PRIVATE|SECRET|SIGNING|ENCRYPTION|MASTER)_?KEY|_KEY$|(?<!GIT_CONFIG)_KEY_?\d+$"
)
_ABOUT_A_SECRET = (
    r"PUBLIC_\w*KEY|PUBLISHABLE|_(FILE|PATH|DIR|UR[LI]|ENDPOINT|HOST|NAME|USER|TYPE|HEADER|TTL|LENGTH|ALGORITHM)$"
)
# Hiding one of these would garble the output, and protect nothing.
_ORDINARY_VALUE = (
    r".{0,3}|\d{1,5}|\$\{?\w+\}?|-----[A-Z ]+-----|(\.\.?|~|/[a-z_.-]+|/Users)/.*|[\w./-]+\.(pem|key|json|p12)"
    r"|(?i:true|false|none|null|(en|dis)abled|required|default|test(ing)?|local|pass(word)?|secret|token"
    r"|root|admin|user|example|postgres|mysql|redis)"
)
_ENV_FILE = r"(^|/)(\.env(rc)?(\.[^/]+)?|[^/]+\.env)$"
_ASSIGNMENT = (
    r"""(?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*[=:][ \t]*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|(.*?)(?:[ \t]+#.*)?$)"""
)


class Secrets:
    """Values that nothing may show: the `variables` that a run was given, and what looks secret around it."""

    def __init__(
        self, variables: Mapping[str, str], env: Mapping[str, str] | None = None, ignored: Iterable[Path] = ()
    ) -> None:
        """Search `env`, and the `.env` files among the `ignored` paths; with no `env`, hide only the `variables`."""
        self.variables = variables
        self._env = env or {}
        passed_on = {name: self._env.get(name, "") for name in json.loads(self._env.get(_GIVEN_NAMES, "[]"))}
        self._given = _spellings([*passed_on.items(), *variables.items()])
        found = _spellings(_secrets_among([*self._env.items(), *_assignments(ignored)]))
        self._names = found | self._given
        self._withheld = {value: name for value, name in found.items() if len(value) >= _UNMISTAKABLE_BYTES}
        self._withheld |= self._given
        self._hides_urls = env is not None
        self.longest = max([_URL_BYTES * self._hides_urls, *map(len, self._names)])

    @classmethod
    def of(cls, git: Git, variables: Mapping[str, str]) -> "Secrets":
        """Return the secrets of the worktree at whose root `git` runs, and of its environment."""
        return cls(variables, git.env, [git.directory / path for path in git.ignored()])

    @property
    def for_children(self) -> dict[str, str]:
        """The variables, and one more by which the suite runner knows them for secrets whatever their names."""
        return {**self.variables, _GIVEN_NAMES: json.dumps(list(self.variables))} if self.variables else {}

    @property
    def withholds(self) -> bool:
        """Whether `withhold` has anything to look for."""
        return bool(self._withheld)

    def mask_bytes(self, data: bytes) -> bytes:
        data = self._replace(self._names, data)
        return re.sub(_URL_PASSWORD.encode(), rb"\1" + _FOUND_MASK, data) if self._hides_urls else data

    def unfinished(self, data: bytes) -> int:
        """Return how many bytes at the end must wait for what follows, as they may be the start of a secret."""
        end = data[-2 * self.longest :] if self.longest else b""
        url = self._hides_urls and re.search(
            rb"(:/?|://[^\s/]{0,%d}|://[^\s:/]*:(?!\d*/)[^\s@]{0,300})\Z" % _URL_BYTES, end
        )
        cut = min([url.start() if url else len(end), *(_where_begun(value, end) for value in self._names)])
        # The wait must not cut a whole secret in two.
        while straddling := [at for value in self._names if (at := _where_across(value, end, cut)) >= 0]:
            cut = min(straddling)
        return len(end) - cut

    def mask(self, value: T) -> T:
        """Return a text, an event or any other tuple with the secrets in it masked."""
        masked: Any = value
        if self.longest and isinstance(value, str):
            masked = self.mask_bytes(value.encode(errors="surrogatepass")).decode(errors="surrogatepass")
        elif self.longest and isinstance(value, tuple):
            masked = getattr(value, "_make", tuple)(map(self.mask, value))
        result: T = masked
        return result

    def withhold(self, root: Path, paths: Iterable[str], steering: Iterable[str], start: str | None = None) -> bool:
        """Mask the secrets in pending steering files, and say whether there were any; refuse them in any other file.

        A value that was only found, not given, passes if it is short or the commit `start` holds it already.
        """
        folders, rewritten = [root / name for name in steering], False
        for name in paths:
            path = root / name
            held = [value for value in self._held_by(path) if not self._is_committed(value, root, start)]
            if held and any(map(path.is_relative_to, folders)):
                path.write_bytes(self._replace(held, path.read_bytes()))
                rewritten = True
            elif held:
                hint = "Take it out of the file, or have git ignore the file, then run again."
                raise gtd.Refusal(
                    "secret", f"{name} holds the value of the secret {self._names[held[0]]}", hint, [name]
                )
        return rewritten

    def _replace(self, values: Iterable[bytes], data: bytes) -> bytes:
        for value in sorted(values, key=len, reverse=True):
            data = data.replace(value, _GIVEN_MASK if value in self._given else _FOUND_MASK)
        return data

    def _held_by(self, path: Path) -> list[bytes]:
        if not self._withheld or path.is_symlink() or not path.is_file() or not path.stat().st_size:
            return []
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return [value for value in self._withheld if content.find(value) >= 0]

    def _is_committed(self, value: bytes, root: Path, commit: str | None) -> bool:
        if not commit or value in self._given:
            return False
        from tempfile import NamedTemporaryFile

        # In a private file, since other users can read a command's arguments.
        with NamedTemporaryFile(buffering=0) as pattern:
            pattern.write(value)
            return bool(Git(root, self._env).find("grep", "-lF", "-f", pattern.name, commit, "--"))


def _where_begun(value: bytes, data: bytes) -> int:
    """Return where the data ends in a part of the value, or else the data's length."""
    at = data.find(value[:1], max(len(data) - len(value) + 1, 0))
    while at >= 0 and not value.startswith(data[at:]):
        at = data.find(value[:1], at + 1)
    return len(data) if at < 0 else at


def _where_across(value: bytes, data: bytes, cut: int) -> int:
    return data.find(value, max(cut - len(value) + 1, 0), cut + len(value) - 1)


def _assignments(paths: Iterable[Path]) -> Iterator[tuple[str, str]]:
    for path in paths:
        if re.search(_ENV_FILE, path.name) and path.is_file() and os.access(path, os.R_OK):
            for name, double, single, bare in re.findall(_ASSIGNMENT, path.read_text("utf-8-sig", "surrogateescape")):
                yield name, double.replace("\\n", "\n").replace('\\"', '"') or single or bare


def _secrets_among(variables: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    for name, value in variables:
        parts = [spelling for _, word in re.findall(_URL_PASSWORD, value) for spelling in (word, unquote(word))]
        words = re.sub(r"[.-]", "_", name.upper())
        if re.search(_SECRET_NAME, words) and not re.search(_ABOUT_A_SECRET, words):
            # Line by line, as test runners indent what they quote.
            parts += value.splitlines()
        yield from ((name, part) for part in parts if not re.fullmatch(_ORDINARY_VALUE, part.strip()))


def _spellings(variables: Iterable[tuple[str, str]]) -> dict[bytes, str]:
    # Agents report in JSON, where a value with a quote or an accent is spelled differently.
    return {
        os.fsencode(spelling): name
        for name, padded in variables
        if (value := padded.strip())
        for spelling in (value, json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1])
    }
