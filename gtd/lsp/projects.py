"""Which project a file belongs to, and what that project's workflow makes of it."""

from collections.abc import Callable, Mapping
from os.path import realpath
from pathlib import Path
from typing import NamedTuple

from gtd import steering
from gtd.core.results import Chart
from gtd.engine import Engine, chart
from gtd.errors import GtdError, RepositoryError

_FORMAT_BY_NAME = {"REVIEW.md": "review"}


class Role(NamedTuple):
    """A file has a built-in `format`, and the paths in it start from `root`."""

    format: str
    root: Path
    own_check: bool
    """Whether gtd's check of the format is what validates the file, rather than a command from the config."""


class Projects:
    """Follows the config of every project that the editor touches; `complain` hears of each fault once."""

    def __init__(self, env: Mapping[str, str], complain: Callable[[str], None]) -> None:
        self._env = env
        self._complain = complain
        self._engines: dict[Path, Engine] = {}
        self._faults: dict[Path, str] = {}

    def role(self, file: Path, folder: Path) -> Role | None:
        """Return the file's role, if it has one; `folder` stands for the project outside a repository."""
        try:
            engine = self._engine(file)
        except RepositoryError:
            engine = None
        root = engine.root if engine else folder
        if found := self._chart(engine, root):
            real = realpath(file)
            # By distinct file, as this runs on every keystroke.
            names = {name for name in set(found.files.values()) if realpath(root / name) == real}
            if names:
                states = found.workflow.states
                modes = (states[state].mode for state, name in found.files.items() if name in names)
                mode = next(filter(None, modes), "")
                return Role(mode, root, found.workflow.modes[mode].builtin) if mode in steering.FORMATS else None
        by_name = _FORMAT_BY_NAME.get(file.name)
        return Role(by_name, root, own_check=True) if by_name else None

    def steering_file(self, near: Path) -> Path:
        """Return the file of the state where the repository around `near` rests, whether or not it exists."""
        engine = self._engine(near)
        position = engine.position()
        if not position.file:
            raise GtdError(f"the state {position.state} has no steering file")
        return engine.root / position.file

    def _engine(self, path: Path) -> Engine:
        directory = next((place for place in (path, *path.parents) if place.is_dir()), path)
        if directory not in self._engines:
            engine = Engine(directory, self._env)
            self._engines[directory] = self._engines.setdefault(engine.root, engine)
        return self._engines[directory]

    def _chart(self, engine: Engine | None, root: Path) -> Chart | None:
        try:
            found = chart(root, self._env, engine)
        except GtdError as error:
            if self._faults.get(root) != str(error):
                self._faults[root] = str(error)
                self._complain(str(error))
            return None
        self._faults.pop(root, None)
        return found
