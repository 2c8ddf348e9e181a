"""What editors, file managers and interpreters drop into a tree: no change, and never committed unless it is staged."""

import re

_SYSTEMS = (".DS_Store", "._*", "Thumbs.db", "ehthumbs.db", "[Dd]esktop.ini", ".nfs[0-9a-f]*", ".fuse_hidden*")
_EDITORS = ("*~", ".*.sw[a-p]", ".sw[a-p]", "#*#", ".#*", ".~lock.*#", "*.kate-swp", "*.crswap", ".goutputstream-*")
_JETBRAINS = ("*___jb_*___", ".idea/**")
_BYTECODE = ("*.py[co]", "__pycache__/**", "*.class")

LITTER = (*_SYSTEMS, *_EDITORS, *_JETBRAINS, *_BYTECODE)
"""Globs as git reads them, which hold in any folder."""

_ANY = "|".join(LITTER).replace(".", r"\.").replace("*", "[^/]*").replace("[^/]*[^/]*", ".*")


def is_litter(path: str) -> bool:
    """Whether a file of this name is litter for as long as git does not track it."""
    return re.search(rf"(?:\A|/)(?:{_ANY})\Z", path, re.DOTALL) is not None
