"""Running git."""

import os
import subprocess
from collections.abc import Container, Mapping
from pathlib import Path
from typing import BinaryIO, cast

from gtd.errors import RepositoryError

# Inherited, these would change what a path given to git means.
_PATHSPEC_MODES = ("GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS")


class GitProcess:
    """A git process that has been started; leaving the `with` block ends it."""

    def __init__(self, args: tuple[str, ...], directory: Path, env: Mapping[str, str]) -> None:
        self._args = args
        pipe = subprocess.PIPE
        try:
            self.process = subprocess.Popen(
                ("git", *args), cwd=directory, env=env, stdin=pipe, stdout=pipe, stderr=pipe
            )
        except OSError as error:
            raise RepositoryError(f"cannot run git in {directory}: {error.filename}: {error.strerror}") from error
        self.stdin = cast(BinaryIO, self.process.stdin)
        self.stdout = cast(BinaryIO, self.process.stdout)

    def __enter__(self) -> "GitProcess":
        return self

    def __exit__(self, *_: object) -> None:
        with self.process:
            self.process.kill()

    def output(self, stdin: bytes = b"", accept: Container[int] = (0,)) -> bytes:
        """Wait for the rest of the output; a failed read is an error, never an empty answer."""
        output, errors = self.process.communicate(stdin or None)
        if self.process.returncode not in accept:
            command = next(arg for arg in self._args if arg[0] != "-" and "=" not in arg)
            raise RepositoryError(f"git {command} failed: {errors.decode(errors='replace').strip()}")
        return output


class ReadOnlyGit:
    """Git in one directory, with one environment, and with `options` before each command."""

    def __init__(self, directory: Path, env: Mapping[str, str], options: tuple[str, ...] = ()) -> None:
        self.options = options
        self.directory = directory
        self.env = {name: value for name, value in env.items() if name not in _PATHSPEC_MODES}
        self.env["GIT_OPTIONAL_LOCKS"] = "0"

    def start(self, *args: str) -> GitProcess:
        return GitProcess((*self.options, *args), self.directory, self.env)

    def run(self, *args: str, stdin: bytes = b"", accept: Container[int] = (0,)) -> bytes:
        with self.start(*args) as call:
            return call.output(stdin, accept)

    def line(self, *args: str) -> str | None:
        """Return the answer of a command that exits 1 when it has none."""
        return os.fsdecode(self.run(*args, accept=(0, 1))).removesuffix("\n") or None


def fields(output: bytes) -> list[str]:
    """Split the output of `-z`."""
    return os.fsdecode(output).split("\0")[:-1]
