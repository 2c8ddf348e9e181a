"""What editors, file managers and interpreters drop into a tree: no change, and never committed."""

import posixpath

_NAMES = (".DS_Store", "Thumbs.db")


def is_litter(path: str) -> bool:
    return posixpath.basename(path) in _NAMES
