"""Refs, commits and blobs in process, for hosts that live long enough to repay the import."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import pygit2

from gtd.core.snapshot import TreeEntry
from gtd.core.values import Commit
from gtd.errors import RepositoryError

_KEPT_COMMITS = 2048
_KEPT_TREES = 32


class Libgit2Store:
    """A `Store` for the repositories that libgit2 reads just as git does."""

    def __init__(self, repository: pygit2.Repository) -> None:
        self._repository = repository
        # Objects never change, and each reading asks for most of what the last one did.
        self._commit = lru_cache(_KEPT_COMMITS)(self._read_commit)
        self._entries = lru_cache(_KEPT_TREES)(self._read_entries)

    @classmethod
    def open(cls, git_dir: Path) -> "Libgit2Store | None":
        """Return None where only git will do."""
        try:
            repository = pygit2.Repository(str(git_dir), pygit2.enums.RepositoryOpenFlag.NO_SEARCH)
            # Libgit2 fetches no missing object, and does not notice when a clone is deepened.
            partial = any(entry.name.endswith((".promisor", ".partialclone")) for entry in repository.config)
            return None if partial or repository.is_shallow else cls(repository)
        except (pygit2.GitError, OSError, ValueError):
            return None

    def ref(self, name: str) -> str | None:
        with _reading(name):
            try:
                return str(self._repository.lookup_reference(name).resolve().target)
            except KeyError:
                return None

    def symbolic_ref(self, name: str) -> str | None:
        with _reading(name):
            found = self._repository.references.get(name)
            target = None if found is None else found.raw_target
        return os.fsdecode(target) if isinstance(target, bytes) else None

    def commits(self, tip: str) -> Iterator[Commit]:
        below: tuple[str, ...] = (tip,)
        while below:
            yield (commit := self._commit(below[0]))
            below = commit.parents

    def blob(self, commit: str, path: str) -> bytes | None:
        with _reading(path):
            found = self._entry(commit, path)
            return found.data if isinstance(found, pygit2.Blob) else None

    def entries(self, commit: str, directory: str) -> Mapping[str, TreeEntry]:
        return self._entries(commit, directory)

    def _read_commit(self, name: str) -> Commit:
        with _reading(name):
            commit = self._repository[name].peel(pygit2.Commit)
            parents = tuple(map(str, commit.parent_ids))
            return Commit(str(commit.id), str(commit.tree_id), parents, commit.author.time, _message(commit))

    def _read_entries(self, commit: str, directory: str) -> Mapping[str, TreeEntry]:
        with _reading(directory):
            found = self._entry(commit, directory)
            listed = list(found) if isinstance(found, pygit2.Tree) else []
            return {os.fsdecode(each.raw_name or b""): TreeEntry(f"{each.filemode:o}", str(each.id)) for each in listed}

    def _entry(self, commit: str, path: str) -> pygit2.Object | None:
        tree = self._repository[commit].peel(pygit2.Tree)
        if not path:
            return tree
        return tree[path] if path in tree else None  # noqa: SIM401 - a tree has no `get`


def _message(commit: pygit2.Commit) -> str:
    try:
        return commit.raw_message.decode(commit.message_encoding or "utf-8", "replace")
    except LookupError:  # Git stores whatever name of an encoding it is given.
        return commit.raw_message.decode(errors="replace")


@contextmanager
def _reading(what: str) -> Iterator[None]:
    try:
        yield
    except (pygit2.GitError, KeyError, OSError, ValueError) as error:
        raise RepositoryError(f"cannot read {what} from the repository: {error}") from error
