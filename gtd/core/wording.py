"""Lists of paths, as messages show them."""

from collections.abc import Sequence

from gtd.core.values import Change
from gtd.text import printable, quote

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


def restore_command(source: str, paths: Sequence[str], other: str) -> str:
    """Return a command that sets paths, which are among those that differ in `other`, to what they are in `source`."""
    restore = f"git --literal-pathspecs restore --source={source}"
    if len(paths) <= MAX_ROWS:
        return f"{restore} -- {' '.join(map(quote, paths))}"
    return f"git diff-tree -rz --name-only {source} {other} | {restore} --pathspec-from-file=- --pathspec-file-nul"
