import textwrap

import pytest

from gtd.errors import ConfigError
from gtd.workflow import config


class Project:
    """A directory under a private HOME that stands for a repository's root."""

    def __init__(self, home):
        self.path = home / "code" / "project"
        self.path.mkdir(parents=True)
        self.env = {"HOME": str(home)}

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
        return path

    def load(self, text=None):
        if text is not None:
            self.write(".gtdrc", text)
        return config.load(self.path, self.env, self.path)

    def error(self, text=None):
        with pytest.raises(ConfigError) as caught:
            self.load(text)
        return str(caught.value).replace(f"{self.path}/", "")

    @staticmethod
    def workflow(states, machines="", keys=""):
        """Return a config whose root machine `main` starts at `idle`; its states begin on line 7."""

        def at(depth, text):
            return textwrap.indent(textwrap.dedent(text).strip("\n"), "  " * depth) + "\n"

        head = "workflow:\n  entry: {default: main}\n  machines:\n    main:\n      entry: idle\n      states:\n"
        return head + at(4, states) + at(2, machines) + at(1, keys)


@pytest.fixture
def project(home):
    return Project(home)
