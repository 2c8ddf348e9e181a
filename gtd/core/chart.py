"""Rendering the parts of a workflow that depend on vars alone."""

import posixpath
from collections.abc import Mapping

from gtd.core.results import Chart
from gtd.errors import ConfigError
from gtd.workflow import variables
from gtd.workflow.model import Workflow
from gtd.workflow.patterns import lies_in
from gtd.workflow.templates import render


def draw(workflow: Workflow, values: Mapping[str, str]) -> Chart:
    """Render every state's file and patterns."""
    rendered: dict[str, str] = {}

    def text(source: str, state: str) -> str:
        if source not in rendered:
            rendered[source] = render_setting(source, values, state, workflow.partials)
        return rendered[source]

    states = workflow.states.values()
    paths = {state.name: text(state.file, state.name) for state in states if state.file}
    files = {name: _inside(path, f'state "{name}": its file') for name, path in paths.items()}
    state_dir = variables.state_dir(workflow, values)
    declared = {role: text(source, f"steering.{role}") for role, source in workflow.steering.items()}
    roles = {role: _inside(path, f'"steering": "{role}"') for role, path in declared.items() if path}
    tests = {key: text(source, f"tests.{key}") for key, source in workflow.tests.items()}
    return Chart(
        workflow,
        values,
        state_dir,
        files,
        edges={
            state.name: tuple(edge._replace(pattern=text(edge.pattern, state.name)) for edge in state.edges)
            for state in states
        },
        roles=roles,
        steering=(state_dir, *(path for path in roles.values() if not lies_in([state_dir], path))),
        test_command=tests.get("command"),
        test_files=tuple(tests.get("files", "").replace(",", " ").split()),
    )


def render_setting(
    source: str, values: Mapping[str, str], state: str, partials: Mapping[str, str] | None = None
) -> str:
    """Render a template that sees only `it.vars`."""
    return render(source, {"vars": values}, where=f'state "{state}"', partials=partials)


def _inside(path: str, what: str) -> str:
    canonical = posixpath.normpath(path)
    if canonical.partition("/")[0].lower() in ("", ".", "..", ".git"):
        raise ConfigError(f"{what} must be a relative path inside the repository, not {path!r}")
    return canonical
