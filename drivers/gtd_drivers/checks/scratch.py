"""A checkout outside the person's tree, in which a suite can run on other code and change nothing of theirs."""

import fcntl
import hashlib
import os
import re
import shlex
import shutil
import tempfile
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from gtd_drivers.checks.lending import Lender
from gtd_drivers.checks.suite import SuiteRunner
from gtd_drivers.checks.trees import PLAIN
from gtd_drivers.system.git import Git

_PREFIX = "gtd-scratch-"
_KEPT_SECONDS = 24 * 3600
# An index of this size lists about 2,000 files.
_LARGE_INDEX_BYTES = 200_000
_INSTALLERS = ("pip", "pip3", "uv", "poetry", "pdm", "pipenv", "npm", "pnpm", "yarn", "bun", "bundle", "composer")
_GUARD = """#!/bin/sh
program={program} ours={ours} theirs={theirs}
case "$1 $2" in "install "* | "sync "* | "ci "* | "i "* | "pip install" | "pip sync" | " ") exit ;; esac
# These two keep a virtual environment for each project's path.
[ -d .venv ] || case $program in
  */poetry) export VIRTUAL_ENV="$(cd "$theirs${{PWD#"$ours"}}" && "$program" env info --path)" ;;
  */pipenv) export VIRTUAL_ENV="$(cd "$theirs${{PWD#"$ours"}}" && "$program" --venv)" ;;
esac
exec "$program" "$@"
"""
_NO_WRITES = {
    "PYTHONDONTWRITEBYTECODE": "1",
    "UV_NO_SYNC": "1",
    "PIP_DRY_RUN": "1",
    "npm_config_verify_deps_before_run": "false",
    "pnpm_config_verify_deps_before_run": "false",
}


class ScratchCheckout:
    """A repository of its own that reads the worktree's objects, so that nothing is registered in theirs.

    Making and deleting many files takes far longer than comparing them, so a large one is kept for the next probe.
    """

    def __init__(self, git: Git, head: str, deadline: float) -> None:
        self._git, self._head = git, head
        self._common = Path(git("rev-parse", "--path-format=absolute", "--git-common-dir"))
        self._folder, self._lock = _claim_folder(self._common)
        self.root = self._folder / "tree" / self._common.parent.name
        self._index = self._folder / "index"
        self._lender = Lender(git.directory, self.root, deadline)
        self._folders: Sequence[str] = ()
        self._worth_keeping = False

    def close(self) -> None:
        if self._worth_keeping:
            # No copy of a .env file stays behind.
            self._reset()
            (self._folder / "kept").symlink_to(self._common)
        else:
            shutil.rmtree(self._folder, ignore_errors=True)
        os.close(self._lock)

    def check_out(self, tree: str, folders: Sequence[str], files: Iterable[str]) -> None:
        """Hold this tree and nothing else, but for copies of these `folders` and `files` of the worktree."""
        self._folders, self._worth_keeping = folders, False
        self._reset()
        # Before the tree, which has the last word on any file that git holds in such a folder.
        for name in [*folders, *self._submodules()]:
            self._lender.lend(name, whole=True)
        # From their repository, which knows their filters and their sparse checkout.
        git = self._git.with_env(GIT_INDEX_FILE=str(self._index))
        git(*PLAIN, f"--work-tree={self.root}", "read-tree", "--reset", "-u", "--no-recurse-submodules", tree)
        for name in files:
            self._lender.lend(name)
        self._worth_keeping = bool(folders) or self._index.stat().st_size > _LARGE_INDEX_BYTES

    def suite(self, suite: SuiteRunner) -> SuiteRunner:
        """Return the suite as it runs here: on this code, installing nothing and building only here."""
        env = {name: self._lender.relocated(value) for name, value in suite.env.items()}
        path = f"{self._guard_installers(suite)}{os.pathsep}{env.get('PATH', os.defpath)}"
        env |= {**_NO_WRITES, "PATH": path, "CARGO_TARGET_DIR": str(self._folder / "cargo")}
        command = self._lender.relocated(suite.command)
        return suite._replace(command=command, env=env).moved_to(self.root, suite.directory)

    def _reset(self) -> None:
        """Make the repository anew, but for its index, and remove all untracked files outside the lent folders."""
        git_dir = self.root / ".git"
        shutil.rmtree(git_dir, ignore_errors=True)
        hashing = f"--object-format=sha{1 if len(self._head) == 40 else 256}"
        self._git("init", "--quiet", "--template=", hashing, str(self.root))
        (git_dir / "objects/info/alternates").write_bytes(bytes(self._common / "objects"))
        if (self._common / "shallow").exists():
            shutil.copy(self._common / "shallow", git_dir)
        self._git.at(self.root)(*PLAIN, "update-ref", "HEAD", self._head)
        (git_dir / "index").symlink_to(self._index)
        spared = ["--exclude=/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", name) for name in self._folders]
        self._git.at(self.root)(*PLAIN, "clean", "-qffdx", *spared)

    def _guard_installers(self, suite: SuiteRunner) -> Path:
        guards = self._folder / "bin"
        shutil.rmtree(guards, ignore_errors=True)
        guards.mkdir()
        for name in _INSTALLERS:
            if found := shutil.which(name, path=suite.env.get("PATH")):
                program, ours, theirs = (shlex.quote(str(path)) for path in (found, self.root, suite.directory))
                (guards / name).write_bytes(os.fsencode(_GUARD.format(program=program, ours=ours, theirs=theirs)))
                (guards / name).chmod(0o755)
        return guards

    def _submodules(self) -> list[str]:
        if not (self._git.directory / ".gitmodules").is_file():
            return []
        listed = self._git.find("config", "-z", "-f", ".gitmodules", "--get-regexp", r"\.path$") or ""
        names = [entry.partition("\n")[2] for entry in listed.split("\0")[:-1]]
        return [name for name in names if (self._git.directory / name / ".git").exists()]


def _claim_folder(repository: Path) -> tuple[Path, int]:
    """Lock a folder that was kept for this repository, or a new one; remove those that killed or old runs have left."""
    prefix = f"{_PREFIX}{hashlib.sha256(bytes(repository)).hexdigest()[:12]}-"
    claimed = None
    for folder in Path(tempfile.gettempdir()).resolve().glob(f"{_PREFIX}*"):
        # It may be in use, or another user's.
        with suppress(OSError):
            lock, kept = _locked(folder), folder / "kept"
            if not kept.exists() or kept.lstat().st_mtime < time.time() - _KEPT_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)
            elif not claimed and folder.name.startswith(prefix):
                kept.unlink()
                claimed = folder, lock
                continue
            os.close(lock)
    if claimed:
        return claimed
    # It gets its name once it is locked, or another run might take it for a leftover.
    new = Path(tempfile.mkdtemp(prefix=f"new-{prefix}")).resolve()
    lock = _locked(new)
    return new.rename(new.with_name(new.name.removeprefix("new-"))), lock


def _locked(folder: Path) -> int:
    if folder.lstat().st_uid != os.geteuid():
        raise PermissionError(folder)
    lock = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(lock)
        raise
    return lock
