"""A project's config and test command, through the cache."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from gtd.cache import Inputs, current, remembered
from gtd.text import read_file
from gtd.workflow.cascade import config_places
from gtd.workflow.model import Config, Workflow

if TYPE_CHECKING:
    from gtd.workflow.detection import ProjectFiles


def load_config(root: Path, env: Mapping[str, str]) -> Config:
    """Return the config of the repository at `root`."""

    def load() -> Config:
        from gtd.workflow import config

        return config.load(root, env, root)

    def read(path: str) -> bytes | None:
        return read_file(Path(path))

    def make(inputs: Inputs) -> Config:
        before = [inputs[str(path)] for path in places]
        loaded = load()
        named = [inputs[str(path)] for path in loaded.files[len(places) :]]
        # A file may have been saved meanwhile. Which ones the config names is known only now, so those take a reload.
        inputs.complete &= before == [read(str(path)) for path in places] and not (named and load() != loaded)
        return loaded

    if not current():
        return load()
    places = tuple(path for level in config_places(root, env) for path in level)
    if any(map(os.path.lexists, places)):
        return remembered("config", (str(root), env.get("HOME")), make, read)
    return Config(remembered("bundled", None, _bundled), {}, places)


def _bundled(_: Inputs) -> Workflow:
    from gtd.workflow import config

    return config.bundled()


def detect_command(commit: str, files: "ProjectFiles") -> str:
    """Return the command that is detected from the `files` of a commit."""

    def make(_: Inputs) -> str:
        from gtd.workflow.detection import detect_test_command

        return detect_test_command(files)

    return remembered("test-command", commit, make)
