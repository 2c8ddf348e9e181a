"""The pending changes: exactly what a commit of everything would record against the tip."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from gtd.core.litter import is_litter
from gtd.core.snapshot import Worktree
from gtd.core.values import Change
from gtd.git.command import ReadOnlyGit, fields

# The scripts in gtd/shell run the same command, to see that its output has not changed.
STATUS = ("status", "--porcelain=v1", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty")
UNCHANGED, MODIFIED, DELETED, STAGED_NEW, IGNORED = "  ", " M", " D", "A ", "!!"
# Staged, then changed again in a way that may have undone it. The last two begin with a `git rm --cached`.
DOUBTFUL = ("MM", "MT", "TM", "TT", "DA", "D ??")

_NO_HOOKS = ("core.hooksPath=/dev/null", "hook.post-index-change.enabled=false", "core.fsmonitor=false")
_SETTINGS = ("core.splitIndex=false", "index.sparse=false", *_NO_HOOKS)
_PLAIN_INDEX = tuple(word for setting in _SETTINGS for word in ("-c", setting))
_UNTRACKED = "??"
_UNMERGED = ("DD", "AU", "UD", "UA", "DU", "AA", "UU")


def parse_status(listing: bytes) -> dict[str, str]:
    """Return git's two letters for each path; four for a path that it lists twice."""
    codes: dict[str, str] = {}
    for entry in fields(listing):
        # An untracked repository ends in a slash, and would be committed as one entry.
        path = entry[3:].removesuffix("/")
        codes[path] = codes.get(path, "") + entry[:2]
    return codes


def edited_since_staged(listing: bytes) -> set[str]:
    return {entry[3:] for entry in fields(listing) if entry[0] in "AMT" and entry[1] in "MTD"}


def classify(codes: Mapping[str, str], listing: bytes, authored: Collection[str]) -> Worktree:
    """Sort paths by their letters, none of which may be in doubt. What an agent has `authored` is no litter."""
    named = {path for path in codes if is_litter(path)}
    codes = {path: code for path, code in codes.items() if code != _UNTRACKED or path not in named or path in authored}
    changes = []
    for path in sorted(codes):
        code = codes[path]
        if code == _UNTRACKED or (code.strip()[:1] == "A" and code not in ("AD", *_UNMERGED)):
            changes.append(Change("A", path))
        elif code not in ("AD", UNCHANGED):
            changes.append(Change("D" if "D" in code else "M", path))
    untracked = frozenset(path for path, code in codes.items() if code == _UNTRACKED)
    conflicts = tuple(path for path, code in codes.items() if code in _UNMERGED)
    return Worktree(tuple(changes), untracked, not named.isdisjoint(codes), (), conflicts, listing)


class Scratch:
    """A git whose index is a copy and whose new objects are thrown away."""

    def __init__(self, git: ReadOnlyGit) -> None:
        self._git = git

    def status(self, *options: str) -> bytes:
        return self._git.run(*STATUS, *options)

    def status_against(self, commit: str, *options: str) -> tuple[dict[str, str], bytes]:
        """Set the index to a commit; return the letters as they would be with HEAD there too, and git's output."""
        self._git.run("reset", "-q", "--no-refresh", commit, "--", ":/")
        listing = self.status(*options)
        found = parse_status(listing).items()
        return {path: _UNTRACKED if code.endswith(_UNTRACKED) else f" {code[1]}" for path, code in found}, listing

    def staged(self, commit: str, statuses: str) -> dict[str, str]:
        """Return the id of each file in the index that differs from a commit in one of these ways."""
        shape = ("--raw", "-z", "--ignore-submodules=dirty", f"--diff-filter={statuses}")
        found = fields(self._git.run("diff-index", "--cached", *shape, commit, "--"))
        return {path: record.split()[3] for record, path in zip(found[::2], found[1::2], strict=True)}

    def is_unwatched(self, path: str) -> bool:
        """Whether a path is marked `assume-unchanged` or `skip-worktree`."""
        return self._git.run("--literal-pathspecs", "ls-files", "-v", "--", path)[:1] in (b"h", b"S", b"s")

    def compare(self, commit: str, paths: Iterable[str]) -> dict[str, str]:
        """Return the letters of files that a commit has too, by what `git add` would make of their content."""
        codes = dict.fromkeys(paths, UNCHANGED)
        requests = os.fsencode("".join(f"{path}\0" for path in codes))
        self._git.run("update-index", "--add", "--replace", "--info-only", "-z", "--stdin", stdin=requests)
        return codes | {path: MODIFIED for path in self.staged(commit, "MT") if path in codes}


@contextmanager
def scratch(git: ReadOnlyGit, index: Path, objects: Path) -> Iterator[Scratch]:
    """Yield a `Scratch` that starts out as the repository is."""
    import shutil
    import tempfile

    with tempfile.TemporaryDirectory(prefix="gtd-") as directory:
        # With its time, by which git tells which entries it can trust without reading the file.
        if index.exists():
            shutil.copy2(index, f"{directory}/index")
        # Through a link, since the list of alternates is one of lines and a path may hold a line break.
        os.makedirs(f"{directory}/objects/info")
        os.symlink(objects, f"{directory}/stored")
        Path(directory, "objects/info/alternates").write_text("../stored\n")
        redirected = {"GIT_INDEX_FILE": f"{directory}/index", "GIT_OBJECT_DIRECTORY": f"{directory}/objects"}
        yield Scratch(ReadOnlyGit(git.directory, git.env | redirected, (*git.options, *_PLAIN_INDEX)))
