"""Lists of paths and quotations, as messages show them."""

from collections.abc import Sequence

from gtd.core.values import Change
from gtd.text import escaped_lines, printable, quote

MAX_ROWS = 20


def rows(items: Sequence[str | Change]) -> str:
    """Return an indented line for each of the first items, each after a line break."""
    shown = [
        printable(item) if isinstance(item, str) else f"{item.status} {printable(item.path)}"
        for item in items[:MAX_ROWS]
    ]
    if len(items) > MAX_ROWS:
        shown.append(f"and {len(items) - MAX_ROWS} more")
    return "".join(f"\n  {row}" for row in shown)


def restore_command(source: str, paths: Sequence[str], other: str, *spared: str) -> str:
    """Return a command that sets paths to what they are in `source`.

    Where they are too many to name, it takes all that differ in `other`, but for the `spared` files and folders.
    """
    restore = f"git --literal-pathspecs restore --source={source}"
    if len(paths) <= MAX_ROWS:
        return f"{restore} -- {' '.join(map(quote, paths))}"
    excluded = "".join(f" {quote(f':(exclude,literal){path}')}" for path in spared)
    listed = f"git diff-tree -r -z --name-only {source} {other} --{excluded}"
    return f"{listed} | {restore} --pathspec-from-file=- --pathspec-file-nul"


def quote_agent(words: str) -> str:
    """Return an agent's last words as a message shows them."""
    lines = (f"  {line}".rstrip() for line in escaped_lines(words.replace("\r\n", "\n")))
    return "\n".join(["The agent's last words:", *lines])
