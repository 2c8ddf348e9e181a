"""State files, which another process may read at any moment."""

import os
from pathlib import Path


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace a file in one step, making its folder if need be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"~{path.name}.{os.urandom(4).hex()}")
    draft.write_bytes(content.encode() if isinstance(content, str) else content)
    draft.replace(path)
