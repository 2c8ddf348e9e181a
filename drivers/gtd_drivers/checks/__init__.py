"""The one runner of a project's tests, and the evidence that it gathers about them."""

import sys


def command_line(test_command: str) -> list[str]:
    """Return a program that tests its working directory: it exits 0, or else prints why not, with secrets masked."""
    return [sys.executable, "-P", "-m", __name__, "run", f"--command={test_command}"]
