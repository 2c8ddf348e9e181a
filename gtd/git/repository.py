"""Finding a repository, and beginning a reading of it."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

from gtd.errors import RepositoryError
from gtd.git.command import ReadOnlyGit, fields
from gtd.git.directories import Directories
from gtd.git.reading import PLAIN, Purpose, Reading
from gtd.git.store import GitStore, Store

OLDEST_GIT = (2, 36)


def find_directories(directory: Path, env: Mapping[str, str]) -> Directories | None:
    """Return the directories of the worktree around `directory`, or None if it is in none."""
    git = ReadOnlyGit(directory, {**env, "LC_ALL": "C"})
    questions = ("--show-toplevel", "--git-dir", "--git-common-dir")
    try:
        answers = os.fsdecode(git.run("rev-parse", *questions)).split("\n")[:-1]
    except RepositoryError as error:
        if "not a git repository" in error.message or "must be run in a work tree" in error.message:
            return None
        raise
    if len(answers) != len(questions):  # A path holds a line break.
        answers = [git.line("rev-parse", question) or "" for question in questions]
    return Directories(*(Path(os.path.realpath(directory / answer)) for answer in answers))


def _checked_version(said: str) -> tuple[int, ...]:
    found = re.search(r"\d+(\.\d+)+", said)
    version = tuple(map(int, found[0].split(".")[:2])) if found else OLDEST_GIT
    if found and version < OLDEST_GIT:
        needed = ".".join(map(str, OLDEST_GIT))
        raise RepositoryError(
            f"git {found[0]} is too old: gtd needs git {needed} or later", "Install a newer one, and put it on PATH."
        )
    return version


def _without_config_hooks(git: ReadOnlyGit) -> ReadOnlyGit:
    names = fields(git.run("config", "-z", "--name-only", "--get-regexp", r"^hook\..*\.event$", accept=(0, 1)))
    options = (word for name in names for word in ("-c", f"{name.removesuffix('event')}enabled=false"))
    return ReadOnlyGit(git.directory, git.env, tuple(options))


class Repository:
    """A worktree that can be read again and again."""

    def __init__(self, directory: Path, env: Mapping[str, str], *, in_process: bool) -> None:
        with ReadOnlyGit(directory, env).start("version") as asked:
            directories = find_directories(directory, env)
            version = _checked_version(os.fsdecode(asked.output()))
        if not directories:
            raise RepositoryError(f"{directory} is not in a git repository", "Go to one, or make one with `git init`.")
        self.directories = directories
        self._git = ReadOnlyGit(directories.root, env)
        if version == (2, 54):  # The one that has hooks in its config, and cannot turn off all those of an event.
            self._git = _without_config_hooks(self._git)
        self._in_process = in_process

    @contextmanager
    def reading(self, purpose: Purpose = PLAIN) -> Iterator[Reading]:
        """Start git on the slow questions; no process outlives the block."""
        with self.store() as store, ExitStack() as stack:
            yield Reading(self.directories, self._git, store, stack, purpose)

    @contextmanager
    def store(self) -> Iterator[Store]:
        """Yield the refs and objects."""
        with ExitStack() as stack:
            yield self._libgit2 or GitStore(self.directories, self._git, stack)

    @cached_property
    def _libgit2(self) -> Store | None:
        if not self._in_process:
            return None
        from gtd.git.libgit2 import Libgit2Store

        return Libgit2Store.open(self.directories.git_dir)
