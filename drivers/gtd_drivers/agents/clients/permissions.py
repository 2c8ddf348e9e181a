"""The shell commands that `edit` permits, for clients that keep a list of them."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from gtd_drivers.agents.clients.shell import simple_commands
from gtd_drivers.agents.protocol import Task

LOOKING = ("ls", "head", "tail", "wc")
"""What models pipe git and the tests into, for clients that do not know these to be harmless."""
WRITING_GIT = "git * --output=*"
"""The pattern of the option that makes git's reading commands write a file."""

_READING_GIT = ("status", "diff", "log", "show", "ls-files", "ls-tree", "rev-parse", "rev-list", "merge-base", "blame")
_REMOVERS = ("rm", "rm -f", "rm -r", "rm -rf", "rmdir")
_PLAIN = re.compile(r"(?:[\w./:@=+ -]|&&)*")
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
    commands = [*reading, "gtd check", *simple_commands(tests), *extra]
    # No rule makes a client accept a substitution, a subshell or a name like a wildcard, but it will run a script.
    scripts = []
    if not _PLAIN.fullmatch(tests):
        scripts.append(("tests.sh", tests, "If you need to run the test command, run it as `{}`."))
    if not all(map(_PLAIN.fullmatch, task.steering)):
        places = " | ".join(f"{shlex.quote(path)}/*" for path in task.steering)
        scripts.append(("delete.sh", _DELETE.format(places), "If you need to delete gtd's files, run `{} PATH...`."))
    prompt, files = task.prompt, {}
    for name, body, advice in scripts:
        files[scratch / name] = f"cd {shlex.quote(str(task.worktree))} || exit\n{body}\n"
        commands.append(shlex.join(["bash", str(scratch / name)]))
        prompt += f"\n\n{advice.format(commands[-1])}"
    return Grant(list(dict.fromkeys(commands)), prompt, files)


def removals(task: Task) -> Iterator[tuple[str, str]]:
    """Yield each usual spelling of deleting a steering path: whole, and as it begins for something inside it."""
    for path in task.steering:
        if not any(path.startswith(f"{other}/") for other in task.steering):
            for spelling in (path, f"./{path}", str(task.worktree / path)):
                for remover in _REMOVERS:
                    for quote in ("", "'", '"'):
                        yield f"{remover} {quote}{spelling}{quote}", f"{remover} {quote}{spelling}/"
