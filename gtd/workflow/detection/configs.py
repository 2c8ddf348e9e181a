"""The configs that someone in a subfolder may expect gtd to read."""

from pathlib import Path

from gtd.workflow.cascade import CONFIG_NAMES


def unread_configs(start: Path, root: Path) -> list[str]:
    """Return the config files from `start` up to just below the repository's `root`, named from that root."""
    start, root = start.resolve(), root.resolve()
    folders = [folder for folder in (start, *start.parents) if root in folder.parents]
    paths = (folder / name for folder in folders for name in CONFIG_NAMES)
    return [str(path.relative_to(root)) for path in paths if path.is_file()]
