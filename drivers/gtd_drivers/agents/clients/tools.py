"""The tools that an agent uses in one call: what each writes, and which changes it was refused."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from gtd_drivers.agents.clients import shell
from gtd_drivers.events import ToolEnded, ToolStarted

_PATHS = ("file_path", "filePath", "notebook_path")
_DETAILS = ("command", *_PATHS, "pattern", "path", "dir_path", "url", "description")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$", re.MULTILINE)


class ToolUses:
    """Turns a client's reports of its tools into events; `editors` and `shells` are its names for those tools."""

    def __init__(self, worktree: Path, editors: Iterable[str] = (), shells: Iterable[str] = ()) -> None:
        self._worktree = worktree
        self._editors = tuple(editors)
        self._shells = tuple(shells)
        self._started: dict[str, ToolStarted] = {}
        self.edit_denied = False
        self.denied: tuple[str, ...] = ()

    def __contains__(self, use: str) -> bool:
        return use in self._started

    def describe(self, use: str, name: str, arguments: object) -> ToolStarted:
        """Return what a tool is asked to do; `paths` among the arguments lists the files of a change to several."""
        fields = arguments if isinstance(arguments, dict) else {}
        written = tuple(dict.fromkeys(relative_to(self._worktree, path) for path in self._written(name, fields)))
        return ToolStarted(use, name, _text(fields, *_DETAILS) or ", ".join(written), written)

    def start(self, use: str, name: str, arguments: object) -> ToolStarted:
        self._started[use] = self.describe(use, name, arguments)
        return self._started[use]

    def end(self, use: str, *, failed: bool, denied: bool = False) -> ToolEnded:
        tool = self._started.pop(use, None)
        if denied:
            self.deny(tool)
        return ToolEnded(use, tool.name if tool else "", failed)

    def deny(self, tool: ToolStarted | None) -> None:
        """Note a refusal. An unknown tool counts as a change, since nothing says that it was harmless."""
        if tool is None or tool.name in self._editors or (tool.name in self._shells and shell.writes(tool.detail)):
            self.edit_denied = True
            self.denied = tuple(dict.fromkeys([*self.denied, *(tool.writes if tool else ())]))

    def _written(self, name: str, fields: Mapping[str, object]) -> Iterator[Path]:
        if name in self._shells:
            yield from shell.targets(_text(fields, "command"), self._worktree / _text(fields, "workdir", "dir_path"))
        elif name in self._editors:
            listed = fields.get("paths")
            patched = _PATCHED_FILE.findall(_text(fields, "patchText"))
            paths = [_text(fields, *_PATHS), *patched, *(listed if isinstance(listed, list) else ())]
            yield from (self._worktree / path for path in paths if path and isinstance(path, str))


def relative_to(worktree: Path, path: Path) -> str:
    """Return a path as git would name it in the worktree, or whole if it lies outside."""
    # Only its folder is resolved: a link that is deleted or replaced is itself the file that changes.
    real = Path(os.path.normpath(Path(os.path.realpath(str(path.parent).replace("\0", "")), path.name)))
    root = worktree.resolve()
    return str(real.relative_to(root) if real.is_relative_to(root) else real)


def _text(fields: Mapping[str, object], *names: str) -> str:
    return next((value for name in names if isinstance(value := fields.get(name), str)), "")
