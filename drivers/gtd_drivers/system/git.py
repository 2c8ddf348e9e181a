"""The one way that a driver runs git itself, for what lies around a process: branches, worktrees and remotes."""

import os
import signal
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen, TimeoutExpired
from typing import NamedTuple

import gtd

HEADS = "refs/heads/"
TIMEOUT_SECONDS = 600
_INDEX_WAIT_SECONDS = 10


class Git(NamedTuple):
    """Git in one directory, with one environment."""

    directory: Path
    env: Mapping[str, str]

    def __call__(self, *args: str, stdin: str = "") -> str:
        """Return what a command prints; a failure is an error."""
        return self._run(args, stdin, accept=(0,))

    async def in_thread(self, *args: str) -> str:
        """Do the same without holding up the event loop."""
        from anyio.to_thread import run_sync

        return await run_sync(lambda: self(*args))

    def find(self, *args: str) -> str | None:
        """Return the answer of a command that exits 1 when it has none."""
        return self._run(args, "", accept=(0, 1)) or None

    def names(self, *args: str) -> list[str]:
        """Return the fields that a command prints under `-z`."""
        return self(*args).split("\0")[:-1]

    def at(self, directory: Path) -> "Git":
        return self._replace(directory=directory)

    def with_env(self, **variables: str) -> "Git":
        return self._replace(env={**self.env, **variables})

    def write_index(self, *args: str, stdin: str = "") -> str:
        """Run a command that may be repeated, for as long as another program might be holding the index."""
        import tenacity

        # An editor that sees a commit takes the index's lock for a moment, and git does not wait for that.
        stop, wait = tenacity.stop_after_delay(_INDEX_WAIT_SECONDS), tenacity.wait_fixed(0.1)
        return tenacity.Retrying(stop=stop, wait=wait, reraise=True)(lambda: self(*args, stdin=stdin))

    def ignored(self) -> list[str]:
        """Return the untracked paths that an ignore rule matches; a folder ends in `/`, and stands for all in it."""
        options = "--porcelain", "-z", "-unormal", "--ignored=matching", "--no-renames", "--ignore-submodules"
        return [entry[3:] for entry in self.names("--no-optional-locks", "status", *options) if entry[:2] == "!!"]

    def commit(self, ref: str) -> str | None:
        return self.find("rev-parse", "--quiet", "--verify", f"{ref}^{{commit}}")

    def move_refs(self, reason: str, *commands: str) -> None:
        """Carry out these commands of `update-ref`, all or none."""
        self("update-ref", "-m", f"gtd-fleet: {reason}", "--stdin", stdin="".join(f"{line}\n" for line in commands))

    def note(self, text: str, *parents: str) -> str:
        """Return a new commit that holds nothing but this text."""
        tree = f"{parents[0]}^{{tree}}" if parents else self("mktree")
        return self("commit-tree", "--no-gpg-sign", *(f"-p{parent}" for parent in parents), tree, stdin=text)

    def _run(self, args: tuple[str, ...], stdin: str, accept: tuple[int, ...]) -> str:
        command = next(arg for arg in args if arg[0] != "-" and "=" not in arg)
        # In a session of its own, so that the terminal's Ctrl-C cannot stop it half way.
        with Popen(
            ["git", *args],
            cwd=self.directory,
            env=self.env,
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            start_new_session=True,
        ) as child:
            try:
                output, complaint = child.communicate(os.fsencode(stdin), TIMEOUT_SECONDS)
            except TimeoutExpired:
                # The group holds its hooks and transports. Not SIGKILL, which would leave git's lock files.
                with suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGTERM)
                raise gtd.RepositoryError(
                    f"git {command} did not end within {TIMEOUT_SECONDS} s; look for a hook or a remote that hangs"
                ) from None
        if child.returncode not in accept:
            raise gtd.RepositoryError(f"git {command} failed: {complaint.decode(errors='replace').strip()}")
        return os.fsdecode(output).removesuffix("\n")
