"""What editors, file managers and interpreters drop into a tree: no change, and committed only on purpose."""

import re

_SYSTEMS = (".DS_Store", "._*", "Thumbs.db", "ehthumbs.db", "[Dd]esktop.ini", ".nfs[0-9a-f]*", ".fuse_hidden*")
_BACKUPS = ("*~", "#*#", "*.md.bak", "*.md.bck", "*.md.save", "*.md.save.[0-9]")  # Any other .bak may be meant.
_SWAP_FILES = (".*.sw[a-px]", ".sw[a-p]", "*.kate-swp", "*.crswap", ".#*", ".~lock.*#", "~[$]*")
_HALF_SAVED = (".goutputstream-*", "*___jb_*___", ".subl*.tmp", ".*.kak.*", "*.md.tmp", "*.md.tmp.*")
_EDITOR_STATE = (".idea/**", "*.iml", ".netrwhist", ".directory")
_BYTECODE = ("*.py[co]", "__pycache__/**", "*.class")

LITTER = (*_SYSTEMS, *_BACKUPS, *_SWAP_FILES, *_HALF_SAVED, *_EDITOR_STATE, *_BYTECODE)
"""Globs as git reads them, which hold in any folder."""

_ANY = "|".join(LITTER).replace(".", r"\.").replace("*", "[^/]*").replace("[^/]*[^/]*", ".*")


def is_litter(path: str) -> bool:
    """Whether a file of this name is litter for as long as git does not track it."""
    return re.search(rf"(?:\A|/)(?:{_ANY})\Z", path, re.DOTALL) is not None
