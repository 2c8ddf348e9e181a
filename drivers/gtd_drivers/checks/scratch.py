"""A checkout outside the person's tree, in which a suite can run on other code and change nothing of theirs."""

import hashlib
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from gtd_drivers.checks.suite import Suite
from gtd_drivers.checks.trees import PLAIN
from gtd_drivers.system.git import Git

_MAX_COPIED_BYTES = 100_000_000
_INSTALLERS = ("pip", "pip3", "uv", "poetry", "pdm", "pipenv", "npm", "pnpm", "yarn", "bun", "bundle", "composer")
_GUARD = """#!/bin/sh
program={program} ours={ours} theirs={theirs}
case "$1 $2" in "install "* | "sync "* | "ci "* | "i "* | "pip install" | "pip sync" | " ") exit ;; esac
# These two keep a virtual environment for each project's path.
case $program in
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


class Scratch:
    """A repository of its own that reads the worktree's objects, so that nothing is registered in theirs."""

    def __init__(self, git: Git, head: str) -> None:
        prefix = f"gtd-probe-{hashlib.sha256(bytes(git.directory)).hexdigest()[:12]}-"
        # A run that was killed could not remove its own.
        for stale in Path(tempfile.gettempdir()).glob(f"{prefix}*"):
            shutil.rmtree(stale, ignore_errors=True)
        self._git = git
        self._folder = Path(tempfile.mkdtemp(prefix=prefix)).resolve()
        self.root = self._folder / "tree" / git.directory.name
        self._used = False
        git("init", "--quiet", "--template=", f"--object-format=sha{1 if len(head) == 40 else 256}", str(self.root))
        common = Path(git("rev-parse", "--path-format=absolute", "--git-common-dir"))
        (self.root / ".git/objects/info/alternates").write_bytes(bytes(common / "objects"))
        if (common / "shallow").exists():
            shutil.copy(common / "shallow", self.root / ".git")
        git.at(self.root)(*PLAIN, "update-ref", "HEAD", head)

    def remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def check_out(self, tree: str, dependencies: Iterable[str], files: Iterable[str]) -> None:
        """Hold this tree and nothing else, but for links to the worktree's `dependencies` and copies of its `files`."""
        # From their repository, which knows their filters and their sparse checkout.
        git = self._git.with_env(GIT_INDEX_FILE=str(self.root / ".git/index"))
        if self._used:
            self._git.at(self.root)(*PLAIN, "clean", "-qffdx")
        git(*PLAIN, f"--work-tree={self.root}", "read-tree", "--reset", "-u", "--no-recurse-submodules", tree)
        self._used = True
        for name in [*dependencies, *self._submodules()]:
            self._lend(name, copy=False)
        for name in files:
            self._lend(name, copy=True)

    def suite(self, suite: Suite) -> Suite:
        """Return the suite as it runs here: on this code, installing nothing and building only here."""
        path = f"{self._guard_installers(suite)}{os.pathsep}{suite.env.get('PATH', os.defpath)}"
        env = {**suite.env, **_NO_WRITES, "PATH": path, "CARGO_TARGET_DIR": str(self._folder / "cargo")}
        their_root = rf"(?<![\w./-]){re.escape(str(suite.directory))}(?![\w.-]|/\.\.|/\.git\b)"
        command = re.sub(their_root, lambda _: str(self.root), suite.command)
        return suite._replace(command=command, env=env).moved_to(self.root, suite.directory)

    def _guard_installers(self, suite: Suite) -> Path:
        guards = self._folder / "bin"
        guards.mkdir(exist_ok=True)
        for name in _INSTALLERS:
            if found := shutil.which(name, path=suite.env.get("PATH")):
                program, ours, theirs = (shlex.quote(str(path)) for path in (found, self.root, suite.directory))
                (guards / name).write_bytes(os.fsencode(_GUARD.format(program=program, ours=ours, theirs=theirs)))
                (guards / name).chmod(0o755)
        return guards

    def _submodules(self) -> list[str]:
        if not (self.root / ".gitmodules").is_file():
            return []
        listed = self._git.at(self.root).find("config", "-z", "-f", ".gitmodules", "--get-regexp", r"\.path$") or ""
        names = [entry.partition("\n")[2] for entry in listed.split("\0")[:-1]]
        empty = [name for name in names if (self.root / name).is_dir() and not any((self.root / name).iterdir())]
        for name in empty:
            (self.root / name).rmdir()
        return empty

    def _lend(self, name: str, copy: bool) -> None:
        theirs, ours = self._git.directory / name, self.root / name
        if os.path.lexists(ours) or not theirs.exists() or not ours.parent.resolve().is_relative_to(self.root):
            return
        ours.parent.mkdir(parents=True, exist_ok=True)
        if theirs.is_dir() and re.search(r"(^|/)node_modules(/@[^/]+|/\.bin)?$", name):
            # Entry by entry, so that a workspace's links lead to the packages here, and caches are written here.
            for child in theirs.iterdir():
                if not re.fullmatch(r"\.(cache|vite.*|tmp)", child.name):
                    self._lend(f"{name}/{child.name}", copy=False)
        elif theirs.is_symlink() and (target := theirs.resolve()).is_relative_to(self._git.directory):
            ours.symlink_to(self.root / target.relative_to(self._git.directory))
        elif copy and theirs.is_file() and theirs.stat().st_size <= _MAX_COPIED_BYTES:
            shutil.copy2(theirs, ours)
        else:
            ours.symlink_to(theirs)
