"""A real repository with a private HOME and PATH, driven through the engine or the installed commands."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gtd

BIN = Path(sys.executable).parent
COMMANDS = ("gtd", "gtd-loop", "gtd-fleet", "gtdh")
TOOLS = """
    awk basename bash cat chmod cksum cmp cp cut date dd diff dirname env expr false find git grep head iconv id jq
    kill ln ls make mkdir mkfifo mktemp mv od printf ps readlink rm rmdir sed seq setsid sh sleep sort ssh-keygen
    stat tail tee test tmux touch tr true uname uniq wc xargs yes
""".split()  # noqa: SIM905

GITCONFIG = """
[user]
    name = Test
    email = test@example.invalid
[init]
    defaultBranch = trunk
[gc]
    auto = 0
[maintenance]
    auto = false
"""


def link_tools(directory):
    """Fill a directory with gtd's commands and ordinary tools, so that no test can find an agent client."""
    for name in COMMANDS:
        (directory / name).symlink_to(BIN / name)
    for name in ("python", "python3"):
        write_executable(directory / name, f'exec "{sys.executable}" "$@"')
    write_executable(directory / "pytest", f'exec "{sys.executable}" -m pytest "$@"')
    for name in TOOLS:
        if found := shutil.which(name):
            (directory / name).symlink_to(found)
    return directory


def lacking(reason):
    """Skip a test for want of a tool, except under CI, where every tool has to be there."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def require(tool):
    if not shutil.which(tool):
        lacking(f"needs {tool}")


def write_executable(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(body if body.startswith("#!") else f"#!/usr/bin/env bash\n{body}\n")
    path.chmod(0o755)
    return path


def private_env(home, tools):
    """Return an environment whose PATH is `home/bin`, for the test's own executables, and then the tools."""
    (home / "bin").mkdir(parents=True, exist_ok=True)
    (home / ".gitconfig").write_text(GITCONFIG)
    return {
        "HOME": str(home),
        "PATH": f"{home / 'bin'}{os.pathsep}{tools}",
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
    }


class Repo:
    def __init__(self, path, env):
        self.path = path
        self.env = dict(env)

    @classmethod
    def create(cls, path, env, *init_options):
        """Make a repository whose one commit holds `a.txt`."""
        path.mkdir(parents=True)
        repo = cls(path, env)
        repo.git("init", "-q", "--template=", *init_options)
        repo.commit("initial", {"a.txt": "a\n"})
        return repo

    def run(self, *argv, stdin="", env=None, cwd=None):
        return subprocess.run(
            argv,
            input=stdin,
            cwd=cwd or self.path,
            env=self.env | (env or {}),
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            check=False,
        )

    def git(self, *args, **options):
        result = self.run("git", *args, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout.rstrip("\n")

    def gtd(self, *args, **options):
        """Run the installed command; slower than `engine`, so for tests of the command itself."""
        return self.run("gtd", *args, **options)

    def json(self, *args, **options):
        return json.loads(self.gtd(*args, "--json", **options).stdout)

    def bash(self, script, **options):
        return self.run("bash", stdin=script, **options)

    @property
    def engine(self):
        return gtd.Engine(self.path, self.env)

    def apply(self, decided):
        """Run the scripts of a landing, entry, abandonment or restoration, which must succeed."""
        result = self.bash(decided.scripts.combined)
        assert result.returncode == 0, result.stdout + result.stderr
        return decided

    def land(self, files=None, usage=None):
        self.write(files or {})
        return self.apply(self.engine.land(usage))

    def write(self, files):
        """Write text or bytes to each path; None deletes it."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self.path / name).read_text()

    def exists(self, name):
        return os.path.lexists(self.path / name)

    def commit(self, message, files=None):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-F", "-", stdin=message)
        return self.head

    def install_hook(self, name, body):
        return write_executable(self.path / self.git("rev-parse", "--git-path", f"hooks/{name}"), body)

    @property
    def head(self):
        return self.git("rev-parse", "--verify", "HEAD")

    @property
    def state(self):
        return self.engine.next().position.state

    def subjects(self, revision="HEAD"):
        return self.git("rev-list", "--no-commit-header", "--format=%s", revision, "--").split("\n")

    def files(self, revision="HEAD"):
        return self.git("ls-tree", "-rz", "--name-only", revision).split("\0")[:-1]
