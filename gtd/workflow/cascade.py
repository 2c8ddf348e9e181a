"""Where config files may lie: in a directory and in those above it, up to the home directory."""

import os
from collections.abc import Mapping
from pathlib import Path

CONFIG_NAMES = (".gtdrc", ".gtdrc.json", ".gtdrc.yaml", ".gtdrc.yml", "gtd.config.json", "gtd.config.yaml")


def config_places(directory: Path, env: Mapping[str, str]) -> list[list[Path]]:
    """Return the places in each directory that has a say, outermost first. In each, the first file counts."""
    start = Path(os.path.realpath(directory))
    levels = [start, *start.parents]
    if env.get("HOME") and (home := Path(os.path.realpath(env["HOME"]))) in levels:
        del levels[levels.index(home) + 1 :]
    return [[level / name for name in CONFIG_NAMES] for level in reversed(levels)]
