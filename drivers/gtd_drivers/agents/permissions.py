"""The shell commands that `edit` permits, for clients that keep a list of them."""

import re
from collections.abc import Iterator, Sequence

_READING_GIT = ("status", "diff", "log", "show", "ls-files", "ls-tree", "rev-parse", "rev-list", "merge-base", "blame")
_CHECKING = "gtd check"
_REMOVERS = ("rm", "rm -f", "rm -r", "rm -rf", "rm --", "rm -f --", "rmdir", "mkdir", "mkdir -p")
_WRITING = re.compile(
    r"""
      ^(?: rm | rmdir | mv | cp | mkdir | touch | tee | patch | sed\ -i\S* | git\ (?:rm|mv|apply) ) (?!\S)
    | ^(?: '[^']*' | "[^"]*" | [^'">] )* >>?+ (?! & | \ ?/dev/ )
    """,
    re.VERBOSE,
)
_TOKEN = re.compile(
    r"""
      \#[^\n]*
    | (?P<word> (?: '[^']*' | "(?:\\.|[^"\\])*" | \\[^\n] | [<>]& | &> | [^\s;&|()'"\\] )+ )
    | \\\n
    | (?P<separator> [;&|()\n] )
    """,
    re.VERBOSE | re.DOTALL,
)


def commands(test_command: str | None) -> list[str]:
    """Return the commands that may be run with any further arguments."""
    reading = [f"git {verb}" for verb in _READING_GIT]
    return list(dict.fromkeys([*reading, _CHECKING, *simple_commands(test_command or "")]))


def simple_commands(script: str) -> Iterator[str]:
    """Yield the commands of a list or pipeline as they are written, since clients judge each by itself."""
    words: list[str] = []
    for token in _TOKEN.finditer(f"{script}\n\n"):
        if token["word"]:
            words.append(token["word"])
        elif token["separator"] and words:
            yield " ".join(words)
            words = []


def tidying(steering: Sequence[str]) -> list[str]:
    """Return how the commands that make or delete a steering path begin, in the spellings that models use."""
    spellings = [f"{quote}{dot}{path}" for path in steering for quote in ("", "'", '"') for dot in ("", "./")]
    return [f"{remover} {spelling}" for remover in _REMOVERS for spelling in spellings]


def writes(script: str) -> bool:
    """Tell whether a shell command is plainly meant to change a file."""
    return any(_WRITING.search(command) for command in simple_commands(script))
