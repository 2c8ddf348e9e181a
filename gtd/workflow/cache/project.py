"""A project's config and test command, through the cache."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from gtd.text import read_file
from gtd.workflow.cache import Inputs, is_enabled, remembered
from gtd.workflow.model import Config

if TYPE_CHECKING:
    from gtd.workflow.detection import ProjectFiles


def load_config(root: Path, env: Mapping[str, str]) -> Config:
    """Return the config of the repository at `root`."""

    def load() -> Config:
        from gtd.workflow import config

        return config.load(root, env, root)

    def make(inputs: Inputs) -> Config:
        loaded = load()
        for path in loaded.files:
            inputs[str(path)]
        # Only loading tells which files count, and one of them may have been saved since.
        inputs.complete &= load() == loaded
        return loaded

    key = (str(root), env.get("HOME"))
    return remembered("config", key, make, lambda path: read_file(Path(path))) if is_enabled() else load()


def detect_command(commit: str, files: "ProjectFiles") -> str:
    """Return the command that is detected from the `files` of a commit."""

    def make(_: Inputs) -> str:
        from gtd.workflow.detection import detect_test_command

        return detect_test_command(files)

    return remembered("test-command", commit, make)
