"""Finding a repository, and beginning a reading of it."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

from gtd.errors import RepositoryError
from gtd.git.command import ReadOnlyGit
from gtd.git.directories import Directories
from gtd.git.reading import Reading
from gtd.git.store import GitStore, Store


def find_directories(directory: Path, env: Mapping[str, str]) -> Directories | None:
    """Return the directories of the worktree around `directory`, or None if it is in none."""
    git = ReadOnlyGit(directory, {**env, "LC_ALL": "C"})
    questions = ("--show-toplevel", "--git-dir", "--git-common-dir")
    try:
        answers = os.fsdecode(git.run("rev-parse", "--path-format=absolute", *questions)).split("\n")[:-1]
    except RepositoryError as error:
        if "not a git repository" in error.message or "must be run in a work tree" in error.message:
            return None
        raise
    if len(answers) != len(questions):  # A path holds a line break.
        answers = [git.line("rev-parse", "--path-format=absolute", question) or "" for question in questions]
    return Directories(*map(Path, answers))


class Repository:
    """A worktree that can be read again and again."""

    def __init__(self, directory: Path, env: Mapping[str, str], *, in_process: bool) -> None:
        if not (directories := find_directories(directory, env)):
            raise RepositoryError(f"{directory} is not in a git repository", "Go to one, or make one with `git init`.")
        self.directories = directories
        self._git = ReadOnlyGit(directories.root, env)
        self._in_process = in_process

    @contextmanager
    def reading(self) -> Iterator[Reading]:
        """Start git on the slow questions; no process outlives the block."""
        with ExitStack() as stack:
            yield Reading(self.directories, self._git, self._libgit2 or GitStore(self._git, stack), stack)

    @cached_property
    def _libgit2(self) -> Store | None:
        if not self._in_process:
            return None
        from gtd.git.libgit2 import Libgit2Store

        return Libgit2Store.open(self.directories.git_dir)
