"""State files, which another process may read at any moment."""

import os
from pathlib import Path


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace a file in one step, making its folder if need be."""
    folder, name = os.path.split(path)
    if not os.path.isdir(folder):
        os.makedirs(folder, exist_ok=True)
    with open(draft := f"{folder}/~{name}.{os.urandom(4).hex()}", "xb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
    os.replace(draft, path)
