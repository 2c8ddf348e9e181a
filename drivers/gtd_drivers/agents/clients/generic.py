"""Any other command-line agent, described by its arguments."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import gtd
from gtd_drivers.agents.clients.base import CliAgent
from gtd_drivers.agents.clients.failures import exit_failure
from gtd_drivers.agents.clients.reader import (
    ClientRequest,
    Invocation,
    OutputReader,
    parse_json,
)
from gtd_drivers.agents.protocol import Activity, Failure
from gtd_drivers.agents.usage import parse_dollars

PLACEHOLDER = re.compile(r"\{(session|model|promptFile)\}")


class Recipe(NamedTuple):
    """How to call a program; `{session}`, `{model}` and `{promptFile}` in its arguments are filled in."""

    command: Sequence[str]
    create: Sequence[str] = ()
    resume: Sequence[str] = ()
    model: Sequence[str] = ()
    cost: str | None = None
    """The dotted path to the call's cost in its JSON output."""
    wrong_session: Sequence[str] = ()


class Generic(CliAgent):
    """Runs a recipe with no shell, and takes its exit status for the verdict."""

    def __init__(self, name: str, recipe: Recipe, models: Mapping[str, str] | None = None) -> None:
        self.name = name
        self.wrong_session = recipe.wrong_session
        self._recipe = recipe
        super().__init__(command=recipe.command[:1], models=models)

    def call(self, request: ClientRequest) -> Invocation:
        recipe, prompt = self._recipe, request.task.prompt
        prompt_file = request.scratch / "prompt.md"
        values = {"session": request.session or "", "model": request.model or "", "promptFile": str(prompt_file)}
        words = [
            *recipe.command[1:],
            *(recipe.resume if request.resume else recipe.create),
            *(recipe.model if request.model else ()),
        ]
        arguments = [PLACEHOLDER.sub(lambda match: values[match[1]], word) for word in words]
        return Invocation(arguments, prompt, files={prompt_file: prompt})

    def reader(self, request: ClientRequest) -> OutputReader:
        return _GenericReader(request, self._recipe.cost)

    def notices(self, env: Mapping[str, str]) -> Iterator[str]:
        if not self._recipe.cost:
            yield f"The agent {self.name} has no `cost` in the config, so only the turn limit holds it."


class _GenericReader(OutputReader):
    def __init__(self, request: ClientRequest, cost_path: str | None) -> None:
        super().__init__(request)
        self._cost_path = cost_path

    def read(self, event: object) -> Iterable[Activity]:
        if self._cost_path and (cost := parse_dollars(_find(event, self._cost_path))) is not None:
            self.usage = gtd.Usage(cost, model=self.request.model)
        return ()

    def finish(self, output: str) -> Iterable[Activity]:
        # The output may be one document over several lines.
        self.read(parse_json(output))
        return ()

    def close(self, status: int, output: str, errors: str) -> Failure | None:
        return exit_failure(status, errors or output) if status else None


def _find(value: object, path: str) -> object:
    for step in path.split("."):
        if isinstance(value, list):
            value = {str(index): item for index, item in enumerate(value)}
        value = value.get(step) if isinstance(value, dict) else None
    return value
