"""Reading a shell command without running it: its parts, and the files that it plainly writes."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

_TOKEN = re.compile(
    r"""
      \#[^\n]*
    | (?P<word> (?: '[^']*' | "(?:\\.|[^"\\])*" | \\[^\n] | [<>]& | &> | >\| | [^\s;&|()'"\\] )+ )
    | \\\n
    | (?P<separator> \|\| | [;&|()\n] )
    """,
    re.VERBOSE | re.DOTALL,
)
_PIECE = re.compile(r"""[0-9&]?[<>]+[-&|]?|(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s<>'"\\])+""", re.DOTALL)
_REDIRECTION = re.compile(r"[0-9&]?[<>]")
_TO_FILE = re.compile(r"[0-9&]?>>?\|?")
_QUOTED = re.compile(r"""'[^']*'|\\.|"(?:\\.|[^"\\$`])*\"""", re.DOTALL)
_EXPANDING = re.compile(r"[$`*?\[{]|^~")
_SHELL_CALL = re.compile(r"(\S*/)?(ba|z)?sh -l?c ")
_WRITERS = ("rm", "rmdir", "mv", "cp", "mkdir", "touch", "tee", "patch", "sed -i", "git rm", "git mv", "git apply")


def simple_commands(script: str) -> Iterator[str]:
    """Yield the commands of a list or pipeline as they are written, since clients judge each by itself."""
    return (command for command, _ in _split(script) if command)


def unwrapped(command: str) -> str:
    """Return the script of a command such as `bash -c SCRIPT`, and any other command as it is."""
    with suppress(ValueError):
        if _SHELL_CALL.match(command) and len(words := shlex.split(command)) == 3:
            return words[2]
    return command


def writes(script: str) -> bool:
    """Tell whether a script is plainly meant to change a file, whether or not it can be told which."""
    return any(outputs or _program(words)[0] in _WRITERS for words, outputs in map(parse, simple_commands(script)))


def targets(script: str, directory: Path) -> Iterator[Path]:
    """Yield the files that a script which succeeds has surely written or deleted; what is in doubt is left out."""
    # One for each open subshell. None is a directory that only running the script would tell.
    directories: list[Path | None] = [directory]
    conditional = False
    for command, separator in _split(script):
        words, outputs = parse(command)
        program, operands = _program(words)
        here = directories[-1]
        if program in ("cd", "pushd", "popd"):
            there = literal(operands[0]) if operands and not conditional else None
            directories[-1] = here / there if here and there else None
        elif here and not conditional:
            yield from (here / name for name in map(literal, outputs) if name)
            yield from _changed(program, [literal(operand) for operand in operands], here)
        conditional = separator == "||" or (conditional and not command)
        if separator == "(":
            directories.append(directories[-1])
        elif separator == ")" and directories[1:]:
            directories.pop()


def _split(script: str) -> Iterator[tuple[str, str]]:
    """Yield each command, which may be empty, with the separator after it. Here-documents are passed over."""
    text, position = f"{script}\n\n", 0
    words: list[str] = []
    delimiters: list[str] = []
    while token := _TOKEN.search(text, position):
        position = token.end()
        if token["word"]:
            words.append(token["word"])
        elif token["separator"]:
            command, words = " ".join(words), []
            pieces = _PIECE.findall(command)
            delimiters += [word for sign, word in pairwise(pieces) if sign in ("<<", "<<-")]
            yield command, token["separator"]
            while delimiters and token["separator"] == "\n":
                last_line = re.escape(re.sub(r"""['"\\]""", "", delimiters.pop(0)))
                end = re.compile(rf"^\t*{last_line}$", re.MULTILINE).search(text, position)
                position = end.end() if end else len(text)


def parse(command: str) -> tuple[list[str], list[str]]:
    """Return a command's words, and the files that its output is sent to, both as they are written."""
    words, outputs = [], []
    pieces = iter(_PIECE.findall(command))
    for piece in pieces:
        if not _REDIRECTION.match(piece):
            words.append(piece)
        elif (target := next(pieces, "")) and _TO_FILE.fullmatch(piece) and not target.startswith("/dev/"):
            outputs.append(target)
    return words, outputs


def _program(words: Sequence[str]) -> tuple[str, list[str]]:
    """Return what is run, with the word that makes git or sed write, and its arguments that are no options."""
    program, *operands = [word for word in words if not word.startswith("-")] or [""]
    if program == "git" and operands:
        return f"git {operands[0]}", operands[1:]
    if program == "sed" and any(re.match("-[A-Za-z]*i|--in-place", word) for word in words):
        return "sed -i", operands[1:]
    return program, operands


def _changed(program: str, operands: Sequence[str | None], here: Path) -> Iterator[Path]:
    paths = [here / operand for operand in operands if operand]
    if program in ("rm", "git rm", "touch", "tee", "sed -i"):
        yield from paths
    elif program in ("cp", "mv", "git mv") and paths and operands[-1]:
        *sources, destination = paths
        if program != "cp":
            yield from sources
        into_folder = operands[-1].endswith("/") or os.path.isdir(destination)
        yield from [destination / source.name for source in sources] if into_folder else [destination]


def literal(word: str) -> str | None:
    """Return the text that a word stands for, or None if the shell would expand it."""
    return None if _EXPANDING.search(_QUOTED.sub("_", word)) else "".join(shlex.split(word))
