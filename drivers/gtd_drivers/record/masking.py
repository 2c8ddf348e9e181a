"""Keeps the values of secrets out of the log, the events and history."""

import json
import mmap
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import gtd

MASK = b"[secret]"
T = TypeVar("T")


class Secrets:
    """Variables for children whose values nothing else may hold."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self.variables = variables
        # Agents report in JSON, where a value with a quote or an accent is spelled differently.
        self._names = {
            os.fsencode(spelling): name
            for name, value in zip(variables, map(str.strip, variables.values()), strict=True)
            if value
            for spelling in (value, json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1])
        }
        self._pattern = re.compile(b"|".join(map(re.escape, sorted(self._names, key=len, reverse=True))))
        self.longest = max(map(len, self._names), default=0)

    def mask_bytes(self, data: bytes) -> bytes:
        return self._pattern.sub(MASK, data) if self._names else data

    def mask(self, value: T) -> T:
        """Return a text, an event or any other tuple with the secrets in it masked."""
        masked: Any = value
        if self.variables and isinstance(value, str):
            masked = self.mask_bytes(value.encode(errors="backslashreplace")).decode()
        elif self.variables and isinstance(value, tuple):
            masked = getattr(value, "_make", tuple)(map(self.mask, value))
        result: T = masked
        return result

    def withhold(self, root: Path, paths: Iterable[str], steering: Iterable[str]) -> None:
        """Mask the secrets in pending steering files, where a red suite's output goes; refuse them in any other."""
        folders = [root / name for name in steering]
        for name in paths:
            path = root / name
            if not (variable := self._held_by(path)):
                continue
            if not any(map(path.is_relative_to, folders)):
                hint = "Take it out of the file, or have git ignore the file, then run again."
                raise gtd.Refusal("secret", f"{name} holds the value of the secret {variable}", hint, [name])
            path.write_bytes(self.mask_bytes(path.read_bytes()))

    def _held_by(self, path: Path) -> str | None:
        if path.is_symlink() or not path.is_file() or not path.stat().st_size:
            return None
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return next((name for spelling, name in self._names.items() if content.find(spelling) >= 0), None)
