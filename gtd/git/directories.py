"""Where a repository keeps its parts."""

from pathlib import Path
from typing import NamedTuple


class Directories(NamedTuple):
    """The directories of a worktree."""

    root: Path
    git_dir: Path
    common_dir: Path
