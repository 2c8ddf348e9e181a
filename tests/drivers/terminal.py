"""A tmux server of the test's own, with one pane."""

import shlex
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.drivers.driving import eventually
from tests.support.repo import require


class Terminal:
    def __init__(self, repo, socket):
        self.repo = repo
        self.socket = socket

    def tmux(self, *args):
        done = self.repo.run("tmux", "-u", "-f", "/dev/null", "-S", self.socket, *args)
        assert done.returncode == 0, done.stderr
        return done.stdout.rstrip("\n")

    def start(self, *argv):
        """Run a command in the pane, and keep the pane open with its exit status."""
        script = f'trap : INT; {shlex.join(argv)}; echo "exit $?"; exec sleep 600'
        self.tmux("new-session", "-d", "-x", "120", "-y", "40", "bash", "-c", script)

    def wait_for(self, text):
        """Return the screen once it shows the text."""
        return eventually(lambda: text in (screen := self.tmux("capture-pane", "-pJ")) and screen)


@contextmanager
def terminal(repo):
    require("tmux")
    # Not under tmp_path, which can be longer than the name of a socket may be.
    with tempfile.TemporaryDirectory() as directory:
        opened = Terminal(repo, str(Path(directory, "tmux")))
        try:
            yield opened
        finally:
            repo.run("tmux", "-S", opened.socket, "kill-server")
