"""Filled templates, through the cache. Their inputs are the names that they read and the calls that they make."""

from collections.abc import Iterator, Mapping
from typing import Any

from gtd.cache import Inputs, current, remembered

_FUNCTION = ...
"""Stands for a function of `it`."""


def render_with_jinja(source: str, it: Mapping[str, Any], partials: Mapping[str, str], where: str) -> str:
    """Return a template as Jinja fills it."""

    def render(names: Mapping[str, object]) -> str:
        from gtd.workflow import sandbox

        return sandbox.render(source, names, partials)

    def read(name: str | tuple[Any, ...]) -> object:
        if isinstance(name, str):
            return _FUNCTION if callable(value := it[name]) else value
        return it[name[0]](*name[1:])

    if not ((store := current()) and store.renderings):
        return render(it)
    return remembered("template", (source, partials, where), lambda inputs: render(_NotedNames(it, inputs)), read)


class _NotedNames(Mapping[str, object]):
    """An `it` whose values, and what its functions return, are read as inputs."""

    def __init__(self, it: Mapping[str, Any], inputs: Inputs) -> None:
        self._it = it
        self._inputs = inputs

    def __getitem__(self, name: str) -> object:
        def call(*arguments: object, **named: object) -> object:
            if not named and all(type(argument) is str for argument in arguments):
                return self._inputs[name, *arguments]
            return self._unnoted()[name](*arguments, **named)

        try:
            value = self._inputs[name] if type(name) is str else self._unnoted()[name]
        except KeyError:
            return self._unnoted()[name]
        return call if value is _FUNCTION else value

    def __iter__(self) -> Iterator[str]:
        return iter(self._unnoted())

    def __len__(self) -> int:
        return len(self._unnoted())

    def _unnoted(self) -> Mapping[str, Any]:
        self._inputs.complete = False
        return self._it
