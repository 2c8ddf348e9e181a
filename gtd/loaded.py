"""A loaded config, with what was last derived from it kept for the next call."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gtd.core.chart import draw
from gtd.core.history import Process, read_process
from gtd.core.results import Chart
from gtd.core.snapshot import Reader
from gtd.workflow import variables
from gtd.workflow.cached_project import detect_command, load_config


class Loaded:
    """Good until one of the config's files changes. All else is keyed by commit ids, which cannot go stale."""

    def __init__(self, root: Path, env: Mapping[str, str]) -> None:
        self._root = root
        self._env = env
        self.config = load_config(root, env)
        self._versions = _versions(self.config.files)
        self._process: Process | None = None
        self._chart: tuple[tuple[str, Mapping[str, str]], Chart] | None = None

    def is_outdated(self) -> bool:
        return _versions(self.config.files) != self._versions

    @cached_property
    def own_files(self) -> Sequence[str]:
        """The config's files that lie in the repository, as git names them."""
        prefix = os.path.join(self._root, "")
        return [path.removeprefix(prefix) for path in map(str, self.config.files) if path.startswith(prefix)]

    def process(self, reader: Reader, tip: str) -> Process:
        if self._process is None or self._process.tip.id != tip:
            self._process = read_process(reader, tip, self.config.workflow)
        return self._process

    def chart(self, reader: Reader, process: Process, entry_vars: Mapping[str, str] | None) -> Chart:
        """Apply the vars of the process, or those of an entry that is to start one."""
        if entry_vars is None:
            entry_vars = process.vars
        key = (process.base.id, dict(entry_vars))
        if self._chart is None or self._chart[0] != key:
            workflow = self.config.workflow
            values = variables.resolve(
                workflow, entry_vars, self._env, _CommittedFiles(reader, process.base.id).test_command
            )
            self._chart = key, draw(workflow, values)
        return self._chart[1]

    def guesses_test_command(self, reader: Reader, process: Process) -> bool:
        unresolved = variables.resolve(self.config.workflow, process.vars, self._env, lambda: variables.DETECTED)
        if unresolved.get("testCommand") != variables.DETECTED:
            return False
        from gtd.workflow.detection import is_guess

        return is_guess(_CommittedFiles(reader, process.base.id))


class _CommittedFiles(NamedTuple):
    """The project as it was when the process began, so that no agent can change how it is tested."""

    reader: Reader
    commit: str

    def names(self, directory: str) -> Sequence[str]:
        return list(self.reader.entries(self.commit, directory))

    def read(self, path: str) -> bytes | None:
        return self.reader.committed(self.commit, path)

    def test_command(self) -> str:
        return detect_command(self.commit, self)


def _versions(files: Iterable[Path]) -> list[tuple[int, int, int] | None]:
    return [_version(file) if os.access(file, os.F_OK) else None for file in files]


def _version(file: Path) -> tuple[int, int, int] | None:
    try:
        stat = file.stat()
    except OSError:
        return None
    return stat.st_ino, stat.st_size, stat.st_ctime_ns
