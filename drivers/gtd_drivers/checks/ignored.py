"""The ignored paths of a worktree: which are dependencies, which were there before a process, which look like code."""

import glob
import json
import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from posixpath import dirname

from gtd_drivers.system.files import write_atomically

_MAX_FILES = 2000
_MAX_LENT_FILES = 50_000
_MAX_LENT_BYTES = 1_000_000_000
_DEPENDENCIES = r"node_modules|bower_components|vendor|deps|__pypackages__|\.(bundle|yarn|pixi|pnpm-store)"
_CACHES = r"__pycache__|.*\.py[co]|\..*cache|\.(tox|nox|hypothesis|gradle|turbo|nyc_output|coverage.*)|.*\.tsbuildinfo"
_BUILDS = r"_?build|dist|out|target|bin|obj|coverage|htmlcov|site|tmp|logs?"
_MANIFESTS = r"package\.json|pyproject\.toml|setup\.py|Cargo\.toml|go\.mod|pom\.xml|build\.gradle.*|mix\.exs|.*\.csproj"
_SOURCE = (
    r"\.(pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|rb|java|kts?|scala|cs|exs?|php|swift|[ch](c|pp)?|lua|pl|dart|sh|bash"
    r"|sql|html|s?css|j2|jinja|json|ya?ml|toml|ini|cfg|xml|csv|txt)$"
)
_GENERATED = rb"(?i)generated (by|from|code|file)|auto-?generated|@generated|do not edit"


class Ignored:
    """What git ignores in a worktree, caches aside."""

    def __init__(self, root: Path, git_dir: Path) -> None:
        self.root = root
        self._dependencies: list[str] = []
        self._large_folders: list[str] = []
        self._builds: list[str] = []
        self._record = git_dir / "gtd-ignored.json"
        # For each other file, its earliest known time: an edit does not make it a new file.
        self._files: dict[str, int] = json.loads(self._record.read_bytes()) if self._record.exists() else {}

    def update(self, entries: Iterable[str], *, after_suite: bool = False) -> None:
        """Take in the entries that git lists now. What the suite itself has made is no turn's work."""
        known, self._files = self._files, {}
        self._dependencies, self._large_folders, self._builds = [], [], []
        enclosing = cache(self._enclosing)
        for name in dict.fromkeys(enclosing(dirname(entry)) or entry.rstrip("/") for entry in entries):
            for file in self._sort(name):
                made = 0 if after_suite and file not in known else _modified(self.root / file)
                self._files[file] = min(made, known.get(file, made))
        if self._files != known:
            write_atomically(self._record, json.dumps(self._files))

    @property
    def written(self) -> list[str]:
        """The files that are no dependency, build or cache, and that the suite did not make."""
        return [file for file, made in self._files.items() if made]

    def folders_to_lend(self) -> list[str]:
        """Return the dependencies, and the other large folders that are still small enough to copy."""
        return [*self._dependencies, *(name for name in self._large_folders if self._files_to_copy(name))]

    def files_to_lend(self, time: int) -> list[str]:
        """Return the files that were there at this time. A build counts only as it was, or it would hold new code."""
        built = (file for name in self._builds for file in self._files_to_copy(name))
        unchanged = [file for file in built if _modified(self.root / file) <= time]
        return [*unchanged, *(file for file, made in self._files.items() if made <= time and self._files_to_copy(file))]

    def sources_newer_than(self, time: int) -> list[str]:
        """Return the files that have appeared since this time and look written, not installed or built."""
        return [file for file, made in self._files.items() if made > time and self._is_source(file)]

    def _enclosing(self, folder: str) -> str | None:
        """Return the environment or cache that a folder lies in: of one that ignores itself, git lists the contents."""
        for parent in reversed(Path(folder, "entry").parents[:-1]):
            if parent.name == "node_modules" or self._has(parent, "pyvenv.cfg", "CACHEDIR.TAG"):
                return str(parent)
        return None

    def _sort(self, name: str) -> list[str]:
        """File a dependency or a build, and return the files of anything else."""
        path = self.root / name
        if re.fullmatch(_DEPENDENCIES, path.name) or self._has(name, "pyvenv.cfg", "conda-meta"):
            self._dependencies.append(name)
        elif re.fullmatch(_BUILDS, path.name) and path.is_dir() and self._is_project(path.parent):
            self._builds.append(name)
        elif self._has(name, ".git") or len(files := list(islice(self._walk(name), _MAX_FILES + 1))) > _MAX_FILES:
            self._large_folders.append(name)
        else:
            return files
        return []

    def _files_to_copy(self, name: str) -> list[str]:
        """Return all the files at or under this name, or none if they are too much."""
        files = list(islice(self._walk(name), _MAX_LENT_FILES + 1))
        fits = len(files) <= _MAX_LENT_FILES and sum((self.root / f).lstat().st_size for f in files) <= _MAX_LENT_BYTES
        return files if fits else []

    def _walk(self, name: str) -> Iterator[str]:
        path = self.root / name
        if re.fullmatch(_CACHES, path.name) or self._has(name, "CACHEDIR.TAG") or not os.access(path, os.R_OK):
            return
        if path.is_symlink() or path.is_file():
            yield name
        elif path.is_dir():
            for child in os.listdir(path):
                yield from self._walk(f"{name}/{child}")

    def _has(self, folder: str | Path, *names: str) -> bool:
        return any(os.path.lexists(self.root / folder / name) for name in names)

    def _is_project(self, folder: Path) -> bool:
        return folder == self.root or any(re.fullmatch(_MANIFESTS, name) for name in os.listdir(folder))

    def _is_source(self, name: str) -> bool:
        path = self.root / name
        if not re.search(_SOURCE, name) or re.search(r"(^|/)\.|\.egg-info/", name) or not path.is_file():
            return False
        with path.open("rb") as file:
            return not re.search(_GENERATED, file.read(500)) and not self._is_compiled(path)

    def _is_compiled(self, path: Path) -> bool:
        """Say whether it has the name of a TypeScript file beside it, or of any file in a `src` beside its folder."""
        stem, folders = path.name.partition(".")[0], path.relative_to(self.root).parents[:-1]
        if path.suffix == ".js" and any(path.with_name(stem + suffix).exists() for suffix in (".ts", ".tsx")):
            return True
        twins = (self.root / top.with_name("src") / path.parent.relative_to(self.root / top) for top in folders)
        return any(twin != path.parent and any(twin.glob(f"{glob.escape(stem)}.*")) for twin in twins)


def _modified(path: Path) -> int:
    try:
        return path.lstat().st_mtime_ns
    except FileNotFoundError:
        return 0
