"""The files that a config names in place of a prompt, a script or a message."""

import os
from pathlib import Path

from gtd.errors import ConfigError, RepositoryError
from gtd.text import MAX_FILE_BYTES, read_text
from gtd.workflow.document import Node
from gtd.workflow.findings import quoted
from gtd.workflow.shapes import PARAM

BUILTIN = Path(__file__).parent.parent / "builtin" / "workflow.yaml"
MAX_TOTAL_CHARACTERS = 8 * MAX_FILE_BYTES


def is_path(text: str) -> bool:
    return text.startswith(("./", "../")) and "\n" not in text


def run_script() -> str:
    """Return the script of a `run` state, which needs none of the workflow's partials."""
    pieces = ("partials/prelude.sh", "partials/runner.sh", "scripts/run.sh")
    return "#!/usr/bin/env bash\n" + "".join(read_text(BUILTIN.parent / piece) or "" for piece in pieces)


class ContentFiles:
    """Reads each named file once; a config inside the repository `root` may name none outside it."""

    def __init__(self, root: Path | None) -> None:
        self._root = root
        self._texts: dict[tuple[Path, str], str] = {}
        self._characters = 0
        self.paths: list[Path] = []
        """The files that users' configs name, and what those link to."""
        self.inlined: dict[Node, str] = {}

    def read(self, node: Node) -> str:
        """Return the text of the file that a node names, or raise a `ConfigError`."""
        key = node.file, node.text
        if key not in self._texts:
            self._texts[key] = self._load(*key)
        self.inlined[node] = self._texts[key]
        return self._texts[key]

    def _load(self, config: Path, name: str) -> str:
        path = config.parent / name
        if config is not BUILTIN:
            real = Path(os.path.realpath(path))
            self._confine(config, name, real)
            self.paths += Path(os.path.normpath(path)), real
        try:
            text = read_text(path)
        except RepositoryError as error:
            raise ConfigError(error.message) from error
        if text is None:
            raise ConfigError(f"there is no file {quoted(name)} in {config.parent} (to run it, write: bash {name})")
        self._characters += len(text)
        if self._characters > MAX_TOTAL_CHARACTERS:
            raise ConfigError(f"the content files together are over the limit of {MAX_TOTAL_CHARACTERS >> 20} MiB")
        # Written back into a config, such a text would be taken for a reference.
        return f"{text}\n" if is_path(text) or PARAM.fullmatch(text) else text

    def _confine(self, config: Path, name: str, real: Path) -> None:
        if self._root is None or not config.is_relative_to(self._root):
            return
        if not real.is_relative_to(self._root):
            raise ConfigError(f"{quoted(name)} lies outside the repository, where its config may not read")
        if ".git" in (part.lower() for part in real.relative_to(self._root).parts):
            raise ConfigError(f"{quoted(name)} lies in git's own directory, where a config may not read")
