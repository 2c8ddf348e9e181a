"""What a command comes to, and the one place that prints it."""

import shlex
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple, TextIO


class Output(NamedTuple):
    """`text` or, with `--json`, `document` goes to stdout; `warning` goes to stderr either way."""

    text: str = ""
    document: Mapping[str, object] | None = None
    code: int = 0
    warning: str = ""
    is_script: bool = False


def failure(message: str) -> Output:
    """Return the error envelope."""
    return Output("", {"state": "error", "prompt": message}, 1, f"gtd: {message}")


def show(output: Output, *, as_json: bool) -> None:
    """Print an output; a command that has no document prints its text."""
    text = output.text
    if as_json and output.document is not None:
        import json

        text = json.dumps(output.document, ensure_ascii=False, separators=(",", ":"))
        # JSON has no way to hold a file name that is not UTF-8, other than as escaped lone surrogates.
        text = text.encode(errors="backslashreplace").decode()
    _write(sys.stderr, output.warning)
    _write(sys.stdout, text)
    if output.is_script and not as_json and sys.stdout.isatty():
        again = shlex.join(["gtd", *sys.argv[1:]])
        _write(sys.stderr, f"\ngtd: that is a script, and nothing has changed yet. To run it: {again} | bash")


def _write(stream: TextIO, text: str) -> None:
    if text and not text.endswith("\n"):
        text += "\n"
    # A reader such as `head` may have seen all that it wants.
    with suppress(BrokenPipeError):
        stream.flush()
        stream.buffer.write(text.encode(errors="surrogateescape"))
        stream.buffer.flush()
