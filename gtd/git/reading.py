"""One reading of a repository: its snapshot, and the core's `Reader`."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from gtd.core.results import FileStat
from gtd.core.snapshot import CHECKOUT, IgnoreRule, ReflogEntry, Snapshot, TreeEntry, Worktree
from gtd.core.values import Change, Commit, Note
from gtd.errors import RepositoryError
from gtd.git.command import ReadOnlyGit, fields
from gtd.git.directories import Directories
from gtd.git.head import read_head
from gtd.git.pending import Pending
from gtd.git.store import Store
from gtd.stored import INBOX, RECEIPT
from gtd.text import printable, read_file, read_text

_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "BISECT_LOG": "bisect",
    "sequencer": "cherry-pick",
}


class Purpose(NamedTuple):
    """Where a reading departs from the plain one."""

    authored: Collection[str] = ()
    """The files that an agent wrote, which are changes even if they are named like litter."""
    follow_branch: bool = False
    """Whether to read the branch of an open window that has moved on, where that is otherwise refused."""
    needs_status: bool = True


PLAIN = Purpose()
HISTORY_ONLY = Purpose(needs_status=False)


class Reading:
    """Knows HEAD at once; git works on the status and the history meanwhile, until they are asked for."""

    def __init__(
        self, directories: Directories, git: ReadOnlyGit, store: Store, stack: ExitStack, purpose: Purpose
    ) -> None:
        self._authored = purpose.authored
        self._directories = directories
        # Some commands load the index for no need, and expanding a sparse one writes trees.
        self._git = ReadOnlyGit(git.directory, git.env | {"GIT_INDEX_FILE": str(directories.git_dir / "gtd-no-index")})
        self._store = store
        self._pending = Pending(directories, git, store)
        if purpose.needs_status:
            self._pending.start(stack)
        self.head = read_head(store, self.reflog, self._operation, follow_branch=purpose.follow_branch)
        self._started = {self.head.tip: store.commits(self.head.tip)}

    def snapshot(self) -> Snapshot:
        reverting = self.ref("REVERT_HEAD") is not None
        pending = self._pending.read(self.head, self._authored)
        return Snapshot(self._without_leftovers(pending), self._operation(), reverting)

    @property
    def shallow(self) -> bool:
        return (self._directories.common_dir / "shallow").exists()

    def hidden(self, directory: str) -> Sequence[str]:
        paths = (
            (f"{directory}/{name}" for name in self.entries(self.head.tip, directory)) if self._pending.sparse else ()
        )
        return [path for path in paths if not os.path.lexists(self._directories.root / path)]

    def commits(self, tip: str) -> Iterator[Commit]:
        return self._started.pop(tip, None) or self._store.commits(tip)

    def ref(self, name: str) -> str | None:
        return self._store.ref(name)

    def committed(self, commit: str, path: str) -> bytes | None:
        return self._store.blob(commit, path)

    def entries(self, commit: str, directory: str) -> Mapping[str, TreeEntry]:
        return self._store.entries(commit, directory)

    def receipt(self) -> bytes | None:
        return read_file(self._directories.git_dir / RECEIPT)

    def inbox(self) -> Sequence[Note]:
        files = sorted((self._directories.git_dir / INBOX).glob("[0-9]*"))
        return [Note(file.name, text) for file in files if (text := (read_text(file) or "").strip())]

    def last_words(self, turn: Commit) -> str:
        from gtd.git.local import find_transcript, last_words

        path = find_transcript(self._directories.common_dir, turn)
        return last_words(path) if path else ""

    def refs(self, folder: str) -> Sequence[str]:
        return os.fsdecode(self._git.run("for-each-ref", "--sort=committerdate", "--format=%(refname)", folder)).split()

    def reflog(self, name: str, count: int = -1) -> Sequence[ReflogEntry]:
        shape = ("--no-show-signature", "-z", "--format=%H %gs")
        found = fields(self._git.run("log", "--walk-reflogs", f"--max-count={count}", *shape, name, "--"))
        return [ReflogEntry(*entry.split(" ", 1)) for entry in found]

    def resolve(self, commitish: str) -> str | None:
        found = self._git.run(
            "rev-parse", "-q", "--verify", "--end-of-options", f"{commitish}^{{commit}}", accept=(0, 1, 128)
        )
        return found.decode().strip() if found[:1].isalnum() else None

    def merge_base(self, one: str, other: str) -> str | None:
        return self._git.line("merge-base", one, other)

    def is_pushed(self, commit: str) -> bool:
        return not self._git.run("rev-list", "--max-count=1", commit, "--not", "--remotes", "--")

    def diffs(self, pairs: Sequence[tuple[str, str]]) -> Sequence[tuple[Change, ...]]:
        requests = "".join(f"{after} {before}\n" for before, after in pairs).encode()
        shape = ("-r", "-z", "--always", "--name-status", "--no-renames", "--ignore-submodules=none")
        words = iter(fields(self._git.run("diff-tree", "--stdin", *shape, stdin=requests)))
        diffs: list[list[Change]] = []
        for word in words:
            if len(word) > 1:  # The commit's id, which comes before its changes.
                diffs.append([])
            else:
                diffs[-1].append(Change("A" if word == "A" else "D" if word == "D" else "M", next(words)))
        if len(diffs) != len(pairs):
            raise RepositoryError("git diff-tree could not read a commit of the process")
        return [tuple(changes) for changes in diffs]

    def diffstat(self, before: str, after: str) -> tuple[FileStat, ...]:
        shape = ("-r", "-z", "--numstat", "--no-renames", "--no-textconv", "--ignore-submodules=none")
        found = (row.split("\t", 2) for row in fields(self._git.run("diff-tree", *shape, before, after, "--")))
        return tuple(FileStat(path, *(int(n) if n != "-" else None for n in lines)) for *lines, path in found)

    def differences(self, commit: str) -> tuple[Change, ...]:
        return self._pending.against(commit).changes

    def file(self, path: str) -> bytes | None:
        root = self._directories.root
        real = Path(os.path.realpath(root / path))
        if not real.is_relative_to(root) or ".git" in map(str.lower, real.relative_to(root).parts):
            raise RepositoryError(
                f"{printable(path)} lies outside the repository's working tree, so gtd does not read it"
            )
        return read_file(real)

    def declared_submodules(self) -> Sequence[str]:
        asked = ("config", "-z", "--file=.gitmodules", "--get-regexp", r"^submodule\..*\.path$")
        return [entry.partition("\n")[2].rstrip("/") for entry in fields(self._git.run(*asked, accept=(0, 1)))]

    def is_link(self, path: str) -> bool:
        return (self._directories.root / path).is_symlink()

    def obstacle(self, path: str) -> str | None:
        root = self._directories.root
        nearest = next(at for at in (Path(path), *Path(path).parents) if os.path.exists(root / at))
        fits = (root / nearest).is_dir() != (nearest == Path(path))
        return None if fits and os.access(root / nearest, os.W_OK) else str(nearest)

    def is_unwatched(self, path: str) -> bool:
        return self._pending.is_unwatched(path)

    def hides_untracked(self) -> bool:
        return self._git.line("config", "--type=bool-or-str", "status.showUntrackedFiles") == "false"

    def ignored(self) -> Sequence[str]:
        return self._pending.ignored(self.head.tip)

    def ignore_rules(self, paths: Sequence[str]) -> Sequence[IgnoreRule]:
        # A leading colon would be taken for pathspec magic.
        requests = os.fsencode("".join(f"./{path}\0" for path in paths))
        found = fields(
            self._git.run("check-ignore", "--no-index", "-v", "-z", "--stdin", stdin=requests, accept=(0, 1))
        )
        return [
            IgnoreRule(path.removeprefix("./"), pattern, f"{source}:{line}")
            for source, line, pattern, path in zip(*[iter(found)] * 4, strict=True)
            if not pattern.startswith("!")
        ]

    def _operation(self) -> str | None:
        git_dir = self._directories.git_dir
        operation = next((name for file, name in _OPERATIONS.items() if os.path.exists(f"{git_dir}/{file}")), None)
        return operation or (self.ref("CHERRY_PICK_HEAD") and "cherry-pick")

    def _without_leftovers(self, pending: Worktree) -> Worktree:
        marker = self.ref(CHECKOUT) if CHECKOUT in self.head.stale_refs else None
        if not marker or next(self.commits(marker)).parents != (self.head.tip,):
            return pending
        edited = {path for _, path in self.differences(marker)}
        return pending._replace(
            changes=tuple(change for change in pending.changes if change.path in edited),
            leftovers=tuple(change for change in pending.changes if change.path not in edited),
        )
