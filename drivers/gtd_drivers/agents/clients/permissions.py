"""The shell commands that `edit` permits, for clients that keep a list of them."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from gtd_drivers.agents.clients import shell
from gtd_drivers.agents.clients.tools import relative_to
from gtd_drivers.agents.protocol import Task

LOOKING = ("ls", "head", "tail", "wc")
"""What models pipe git and the tests into, for clients that do not know these to be harmless."""
WRITING_GIT = "git * --output=*"
"""The pattern of the option that makes git's reading commands write a file."""
SECRETS = {"*.env": "deny", "*.env.*": "deny", "*.env.example": "allow"}
"""Whether a file may be read, if the client asks at all; the last pattern that matches wins."""

_READING_GIT = ("status", "diff", "log", "show", "ls-files", "ls-tree", "rev-parse", "rev-list", "merge-base", "blame")
_REMOVERS = ("rm", "rm -f", "rm -r", "rm -rf", "rmdir")
_PLAIN = re.compile(r"(?:[\w./:@=+ -]|&&)*")
_SUBSTITUTION = re.compile(r"`|\$[({']|[<>]\(")
_DELETE = """\
for path; do
  path=${{path#"$PWD"/}}
  case ${{path#./}}/ in
  */../*) ;;
  {}) rm -r -- "$path" && continue ;;
  esac
  echo "not deleted: $path" >&2
  exit 1
done"""


class Grant(NamedTuple):
    """The commands that may be run with any further arguments; `prompt` and `files` go with them."""

    commands: Sequence[str]
    prompt: str
    files: Mapping[Path, str]


def grant(task: Task, scratch: Path, extra: Sequence[str]) -> Grant:
    """Permit reading git, checking steering files, running the tests, and the user's `extra` commands."""
    tests = (task.test_command or "").strip()
    reading = [f"{git} {verb}" for git in ("git", "git --no-pager") for verb in _READING_GIT]
    commands = [*reading, "gtd check", *shell.simple_commands(tests), *extra]
    # No rule makes a client accept a substitution, a subshell or a name like a wildcard, but it will run a script.
    prompt, files = task.prompt, {}

    def script(name: str, body: str) -> str:
        files[scratch / name] = f"cd {shlex.quote(str(task.worktree))} || exit\n{body}\n"
        commands.append(shlex.join(["bash", str(scratch / name)]))
        return commands[-1]

    if not _PLAIN.fullmatch(tests):
        takes_arguments = [*shell.simple_commands(tests)] == [tests]
        run = script("tests.sh", f'{tests} "$@"' if takes_arguments else tests)
        prompt = prompt.replace(f"`{tests}`", f"`{run}`")
        prompt += f"\n\nIf you need to run the test command, run it as `{run}`"
        prompt += f"{', with any further arguments' if takes_arguments else ''}. That script runs: {tests}"
    if not all(map(_PLAIN.fullmatch, task.steering)):
        places = " | ".join(f"{shlex.quote(path)}/*" for path in task.steering)
        prompt += f"\n\nIf you need to delete gtd's files, run `{script('delete.sh', _DELETE.format(places))} PATH...`."
    return Grant(list(dict.fromkeys(commands)), prompt, files)


def removals(task: Task) -> Iterator[tuple[str, str]]:
    """Yield each usual spelling of deleting a steering path: whole, and as it begins for something inside it."""
    for path in task.steering:
        if not any(path.startswith(f"{other}/") for other in task.steering):
            for spelling in (path, f"./{path}", str(task.worktree / path)):
                for remover in _REMOVERS:
                    for quote in ("", "'", '"'):
                        yield f"{remover} {quote}{spelling}{quote}", f"{remover} {quote}{spelling}/"


def permits(script: str, task: Task, granted: Grant) -> bool:
    """Judge a shell command for a client that asks, by the rules that the other clients are handed."""
    commands = [*shell.simple_commands(script)]
    return bool(commands) and not _SUBSTITUTION.search(script) and all(_permits(c, task, granted) for c in commands)


def is_inside(worktree: Path, path: str | None) -> bool:
    """Tell whether a path leads, by whatever links, to somewhere in the worktree that is not git's own."""
    if not path or "\0" in path:
        return False
    inner = Path(relative_to(worktree, Path(os.path.realpath(worktree / path))))
    return not inner.is_absolute() and ".git" not in inner.parts


def is_secret(name: str) -> bool:
    """Tell whether a file's name is that of one which holds secrets."""
    return [verdict for pattern, verdict in SECRETS.items() if fnmatchcase(name, pattern)][-1:] == ["deny"]


def _permits(command: str, task: Task, granted: Grant) -> bool:
    words, outputs = shell.parse(command)
    if fnmatchcase(command, WRITING_GIT) or not all(is_inside(task.worktree, shell.literal(o)) for o in outputs):
        return False
    if any(f"{command} ".startswith(f"{start} ") for start in (*granted.commands, *LOOKING)):
        return True
    paths = [shell.literal(word) for word in words[1:] if not word.startswith("-")]
    if not (paths and all(is_inside(task.worktree, path) for path in paths)):
        return False
    inner = [Path(relative_to(task.worktree, task.worktree / str(path))) for path in paths]
    if words[0] in ("rm", "rmdir"):
        return all(any(map(path.is_relative_to, task.steering)) for path in inner)
    return words[0] == "mkdir" or (words[0] == "cd" and inner == [Path()])
