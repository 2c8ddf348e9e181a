"""Gives a scratch checkout copies of what git does not hold, so that no path in it leads back to the person's tree."""

import os
import re
import shutil
import time
from pathlib import Path
from typing import NamedTuple

_MAX_RELOCATED_BYTES = 100_000
# The scripts of pnpm and of a virtual environment, and its editable installs.
_NAME_FULL_PATHS = (".bin/*", "bin/*", "lib/*/site-packages/*.pth", "lib/*/site-packages/_*editable*.py")
_NODE_CACHE = re.compile(r"/node_modules/\.(cache|vite[^/]*|tmp)$")


class Lender(NamedTuple):
    """Copies from the worktree `theirs` to the checkout `ours`, and raises TimeoutError at `deadline`."""

    theirs: Path
    ours: Path
    deadline: float

    def lend(self, name: str, *, whole: bool = False) -> None:
        """Copy a file, or a `whole` folder. What an earlier call has copied is only brought up to date."""
        source, copy = self.theirs / name, self.ours / name
        if not source.exists() or not copy.parent.resolve().is_relative_to(self.ours):
            return
        if not whole and os.path.lexists(copy):
            return
        copy.parent.mkdir(parents=True, exist_ok=True)
        # A job's dependencies and its .env are often links to those of the main checkout.
        if not source.resolve().is_relative_to(self.theirs) and (whole or source.is_file()):
            source = source.resolve()
        self._mirror(str(source), str(copy))
        for file in [file for glob in _NAME_FULL_PATHS for file in copy.glob(glob)] if whole else [copy]:
            self._relocate(file)

    def relocated(self, text: str) -> str:
        """Return a text with the paths that lead into their tree leading into ours."""
        their_root = rf"(?<![\w.-]){re.escape(str(self.theirs))}(?![\w.-]|/\.\.|/\.git\b)"
        return re.sub(their_root, lambda _: str(self.ours), text)

    def _mirror(self, source: str, copy: str) -> None:
        # Strings, as paths would take longer to make than the files take to compare.
        if os.path.islink(source):
            target = os.readlink(source)
            if not Path(os.path.normpath(Path(copy).parent / target)).is_relative_to(self.ours):
                target = self.relocated(os.path.normpath(Path(source).parent / target))
            _remove(copy)
            os.symlink(target, copy)
        elif os.path.isdir(source):
            self._mirror_folder(source, copy)
        elif os.path.isfile(source) and _stamp(source) != _stamp(copy):
            _remove(copy)
            shutil.copy2(source, copy)

    def _mirror_folder(self, source: str, copy: str) -> None:
        if time.monotonic() >= self.deadline:
            raise TimeoutError
        if os.path.islink(copy) or not os.path.isdir(copy):
            _remove(copy)
            os.mkdir(copy)
        wanted = {name for name in os.listdir(source) if _is_lent(f"{source}/{name}")}
        for name in set(os.listdir(copy)) - wanted:
            _remove(f"{copy}/{name}")
        for name in wanted:
            self._mirror(f"{source}/{name}", f"{copy}/{name}")

    def _relocate(self, file: Path) -> None:
        """Rewrite a short text that names their tree, as a .env file may for a database."""
        if file.resolve() == file and file.is_file() and file.stat().st_size <= _MAX_RELOCATED_BYTES:
            text = os.fsdecode(file.read_bytes())
            if "\0" not in text and (moved := self.relocated(text)) != text:
                file.chmod(file.stat().st_mode | 0o200)
                file.write_bytes(os.fsencode(moved))


def _is_lent(path: str) -> bool:
    # A submodule's .git is a file that leads to the person's repository.
    return not (_NODE_CACHE.search(path) or (path.endswith("/.git") and os.path.isfile(path)))


def _stamp(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.lstat(path)
    except FileNotFoundError:
        return None
    return status.st_mode, status.st_size, status.st_mtime_ns


def _remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    elif os.path.lexists(path):
        os.unlink(path)
