"""The `gtd` command: it parses, calls the library and prints."""

import gc
import os
import sys
from collections.abc import Callable
from typing import NoReturn

from gtd.cli.output import Output, failure, show
from gtd.errors import GtdError, UsageError

_LONG_LIVED = ("lsp", "visualize")


def main() -> NoReturn:
    """Run the command line, and exit."""
    arguments = sys.argv[1:]
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    as_json = "--json" in options
    words = [word for word in options if word != "--json"] + arguments[len(options) :]
    if not any(word in _LONG_LIVED for word in words):
        gc.disable()
    try:
        output = _run(words, as_json=as_json)
    except GtdError as error:
        output = failure(str(error))
        if as_json and isinstance(error, UsageError):
            output = output._replace(warning=f"gtd: {error.message}")
    except OSError as error:
        output = failure(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt:
        output = Output(code=130)
    except Exception as error:
        if not as_json:
            raise
        output = failure(f"internal error: {error!r}")
    show(output, as_json=as_json)
    # Everything is flushed and no child is left, and an orderly shutdown of the interpreter would add a tenth.
    os._exit(output.code)


def _run(words: list[str], *, as_json: bool) -> Output:
    # Editors and drivers call these at every beat. Spelled plainly they need no parser, which would treble their time.
    match words:
        case ["next" | "status" | "validate" | "gate" | "log" as name]:
            from gtd.cli.commands import gate, log, next_, status, validate

            plain: dict[str, Callable[[], Output]]
            plain = {"next": next_, "status": status, "validate": validate, "gate": gate, "log": log}
            return plain[name]()
        case ["log", commit] if not commit.startswith("-"):
            from gtd.cli.commands import log

            return log(commit)
        case ["land", *options] if all(option.startswith(("--cost=", "--tokens=", "--model=")) for option in options):
            from gtd.cli.commands import land

            return land(**dict(option.removeprefix("--").split("=", 1) for option in options))
        case ["check", mode, file, *flags] if "-" not in (mode[:1], file[:1]) and flags in ([], ["--open-questions"]):
            from gtd.cli.check import check

            return check(mode, file, open_questions=bool(flags))
    from gtd.cli.app import run

    return run(words, as_json=as_json)
