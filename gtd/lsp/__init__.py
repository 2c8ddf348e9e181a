"""The language server for steering files."""

import sys
from collections.abc import Mapping


def serve(env: Mapping[str, str]) -> None:
    """Serve one editor on standard input and output, until it says to exit or hangs up."""
    from gtd.lsp.server import create

    # pygls closes the stream that it is given, and `sys.stdout` is not ours to close.
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:
        create(env).start_io(stdout=output)
