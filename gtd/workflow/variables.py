"""The layers of `it.vars`, and the directory that they give gtd for its own files."""

from collections.abc import Callable, Iterable, Mapping

from gtd.errors import ConfigError, UsageError
from gtd.workflow.findings import quoted
from gtd.workflow.model import Workflow
from gtd.workflow.templates import render

DETECTED = "auto:test-command"


def resolve(
    workflow: Workflow, entry_vars: Mapping[str, str], env: Mapping[str, str], detect: Callable[[], str]
) -> dict[str, str]:
    """Return the config's vars, under the entry's, under `GTD_<NAME>`; `detect` is called only if it is needed."""
    overrides = {name.upper(): value for name, value in env.items() if name[:4].upper() == "GTD_"}
    values = {}
    for name, value in {**workflow.vars, **entry_vars}.items():
        variable = f"GTD_{name.upper()}"
        value = env.get(variable, overrides.get(variable, value))
        values[name] = detect() if value == DETECTED else value
    return values


def parse_vars(assignments: Iterable[str]) -> dict[str, str]:
    """Return what `--var NAME=VALUE` options set."""
    values: dict[str, str] = {}
    for name, equals, value in (text.partition("=") for text in assignments):
        if not name or not equals:
            raise UsageError(f"--var takes NAME=VALUE, not {name + equals + value!r}")
        if name in values:
            raise UsageError(f"--var {name} is given twice")
        values[name] = value
    return values


def state_dir(workflow: Workflow, variables: Mapping[str, str]) -> str:
    """Return the rendered `stateDir`, relative to the repository's root, with no `./` and no trailing slash."""
    typed = render(workflow.state_dir, {"vars": variables}, where="stateDir", partials=workflow.partials).strip()
    path = typed.removeprefix("./").removesuffix("/")
    segments = path.split("/")
    if typed.startswith("/"):
        fault = "is an absolute path"
    elif path in ("", "."):
        fault = "is the repository's root"
    elif ".." in segments:
        fault = 'has a ".." segment, which could leave the repository'
    elif "" in segments or "." in segments:
        fault = 'is not canonical: it has an empty or "." segment'
    elif ".git" in path.lower().split("/"):
        fault = "lies in git's own directory"
    else:
        return path
    raise ConfigError(f"stateDir {quoted(typed)} {fault}", "Name a directory inside the repository, such as .gtd.")
