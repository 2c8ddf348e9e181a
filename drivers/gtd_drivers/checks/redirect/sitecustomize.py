"""Makes a project's Python import from the checkout under test what an editable install has in another.

Python runs this file at its start, as its folder is on PYTHONPATH. That Python may be older than gtd's own.
"""

from __future__ import annotations

import json
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec
from typing import Any

_DEPENDENCIES = {"site-packages", "dist-packages", "__pypackages__"}


class Redirect:
    """An import finder that moves what the others find in the checkouts `origins` to the checkout `home`."""

    def __init__(self, home: str, *origins: str) -> None:
        self._home = home
        self._origins = sorted(origins, key=len, reverse=True)
        self._stays = tuple(os.path.realpath(path) + os.sep for path in (home, os.path.dirname(os.__file__)))

    def moved(self, path: str) -> str:
        real = os.path.realpath(path) + os.sep
        if not real.startswith(self._stays):
            for origin in self._origins:
                parts = os.path.relpath(real, origin).split(os.sep)
                if parts == ["."]:
                    return self._home
                if not parts[0].startswith(".") and _DEPENDENCIES.isdisjoint(parts):
                    return os.path.join(self._home, *parts)
        return path

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec:
                return self._redirected(spec)
        return None

    def _redirected(self, spec: ModuleSpec) -> ModuleSpec:
        folders = spec.submodule_search_locations
        if folders and any(self.moved(folder) != folder for folder in folders):
            spec.submodule_search_locations = [self.moved(folder) for folder in folders]
        if spec.origin and isinstance(spec.loader, SourceFileLoader) and self.moved(spec.origin) != spec.origin:
            spec.origin = self.moved(spec.origin)
            if not os.path.exists(spec.origin):
                raise ModuleNotFoundError(f"No module named {spec.name!r}", name=spec.name)
            spec.loader, spec.cached = SourceFileLoader(spec.name, spec.origin), None
            spec.submodule_search_locations = folders and [os.path.dirname(spec.origin)]
        return spec


def _install() -> None:
    redirect = Redirect(*json.loads(os.environ["GTD_IMPORT_ROOTS"]))
    sys.path[:] = [redirect.moved(entry) for entry in sys.path if entry != os.path.dirname(__file__)]
    sys.meta_path.insert(0, redirect)
    # The file of the same name that this one hides.
    hidden = PathFinder.find_spec(__name__)
    if hidden and hidden.loader:
        hidden.loader.exec_module(module_from_spec(hidden))


if __name__ == "sitecustomize" and "GTD_IMPORT_ROOTS" in os.environ:
    _install()
