"""The cascade of config files, from the home directory down, and the workflow that it amounts to."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from gtd.errors import RepositoryError
from gtd.text import read_text
from gtd.workflow import machines, shapes, states
from gtd.workflow.cascade import config_places
from gtd.workflow.checker import Checker
from gtd.workflow.content import BUILTIN, ContentFiles
from gtd.workflow.document import Node, Unreadable, overlay, parse
from gtd.workflow.findings import Findings, quoted
from gtd.workflow.model import HUMAN, Config, Mode, Setting, Workflow

BUILTIN_MODES = ("qa", "review")
DEFAULT_STATE_DIR = ".gtd"


class Source(NamedTuple):
    """A config, the merged `workflow:` that it was made from, and the text of each node that names a file."""

    config: Config
    workflow: Node
    inlined: Mapping[Node, str]


def load(directory: Path, env: Mapping[str, str], root: Path | None = None) -> Config:
    """Return the config that holds in a directory of the repository `root`, or raise one error with every finding."""
    return load_source(directory, env, root).config


def load_source(directory: Path, env: Mapping[str, str], root: Path | None = None) -> Source:
    """Return what `load` does, together with what it was made from."""
    return _source(config_places(directory, env), root)


def bundled() -> Workflow:
    """Return the workflow that holds where there is no config file."""
    return _source([], None).config.workflow


def _source(levels: Sequence[Sequence[Path]], root: Path | None) -> Source:
    findings = Findings()
    merged = _merge(_layers(levels, findings), findings)
    files = ContentFiles(root and Path(os.path.realpath(root)))
    checker = Checker(findings, files)
    top = checker.fields(shapes.CONFIG, merged, "")
    workflow = _workflow(top, checker)
    findings.raise_any()
    assert workflow is not None
    loop = {key: _setting(node) for key, node in _table(top, "loop").items()}
    watched = dict.fromkeys([*(path for level in levels for path in level), *files.paths])
    return Source(Config(workflow, loop, tuple(watched)), merged.fields["workflow"], files.inlined)


def seeded_command(mode: str) -> str:
    """Return the `validate` template that a built-in format has unless a config gives it another."""
    return f"gtd check {mode} <%= it.file | quote %>"


def _layers(levels: Sequence[Sequence[Path]], findings: Findings) -> list[Node]:
    layers, unreadable = [], False
    for candidates in levels:
        try:
            layers.append(_read_first(candidates, findings))
        except (Unreadable, RepositoryError) as error:
            findings.note(f"{error.message}. {error.hint}" if error.hint else error.message)
            unreadable = True
    if unreadable:
        # The other files cannot be judged without it.
        findings.raise_any()
    return [layer for layer in layers if layer]


def _read_first(candidates: Sequence[Path], findings: Findings) -> Node | None:
    for path in candidates:
        if (text := read_text(path)) is not None:
            node = parse(text, path, findings)
            if node and not isinstance(node.value, dict):
                raise Unreadable(f'{node.origin}: a config must be a mapping of keys such as "vars:"')
            return node
    return None


def _merge(layers: Sequence[Node], findings: Findings) -> Node:
    """Lay each file over those further out, with the bundled workflow beneath any `workflow:` that extends it."""
    merged = Node({}, BUILTIN, 1)
    extending = False
    for layer in layers:
        own, outer = _table(layer.fields, "workflow"), dict(merged.fields)
        extends = "extends" in own and own["extends"].value is not None
        if extends and not extending:
            outer["workflow"], extending = _builtin(findings), True
        elif extending and not extends and "entry" in own:
            # A whole workflow replaces the bundled one, and with it the changes that an outer file made to that.
            del outer["workflow"]
        merged = overlay(merged.holding(outer), layer)
        extending = extending and "extends" in _table(merged.fields, "workflow")
    if "workflow" not in merged.fields or merged.fields["workflow"].value is None:
        return merged.holding({**merged.fields, "workflow": _builtin(findings)})
    return merged


def _builtin(findings: Findings) -> Node:
    document = parse(read_text(BUILTIN) or "", BUILTIN, findings)
    if document is None:
        findings.stop(Node(None, BUILTIN, 1), "the bundled workflow is missing or damaged; install gtd again")
    return document.fields["workflow"]


def _workflow(top: Mapping[str, Node], checker: Checker) -> Workflow | None:
    own = _table(top, "workflow")
    variables = _vars([_table(own, "vars"), _table(top, "vars")], checker.findings)
    modes = _modes([_table(own, "modes"), _table(top, "modes")])
    default = _table(own, "entry").get("default")
    root = machines.expand(_table(own, "machines"), default, checker) if default and "machines" in own else None
    if root is None:
        return None
    state_dir = own["stateDir"].text if "stateDir" in own else DEFAULT_STATE_DIR
    steering = _texts(own, "steering")
    flat = states.flatten(root, modes, checker, steering.get("feedback", f"{state_dir}/FEEDBACK.md"))
    return Workflow(
        initial=flat.initial,
        states=flat.states,
        groups=flat.groups,
        actors=frozenset({HUMAN, *(state.actor for state in flat.states.values() if state.actor)}),
        vars=variables,
        modes=modes,
        partials=_texts(own, "partials"),
        state_dir=state_dir,
        steering=steering,
        tests=_texts(own, "tests"),
    )


def _vars(layers: Sequence[Mapping[str, Node]], findings: Findings) -> dict[str, str]:
    values: dict[str, str] = {}
    spelled: dict[str, str] = {}
    for layer in layers:
        for name, node in layer.items():
            if (declared := spelled.setdefault(name.upper(), name)) != name:
                findings.add(node, f"the var {quoted(name)} differs only in case from {quoted(declared)}")
            values[name] = node.text
    return values


def _modes(layers: Sequence[Mapping[str, Node]]) -> dict[str, Mode]:
    commands = {name: {"validate": seeded_command(name)} for name in BUILTIN_MODES}
    for layer in layers:
        for name, node in layer.items():
            commands.setdefault(name, {}).update({key: value.text for key, value in node.fields.items()})
    modes = {}
    for name, command in commands.items():
        validate = command.get("validate")
        spellings = seeded_command(name), *(f"gtd check {name} '<%{sign} it.file %>'" for sign in "=~")
        builtin = name in BUILTIN_MODES and (validate or "").strip() in spellings
        modes[name] = Mode(command.get("format"), seeded_command(name) if builtin else validate, builtin)
    return modes


def _table(fields: Mapping[str, Node], key: str) -> Mapping[str, Node]:
    return fields[key].fields if key in fields else {}


def _texts(fields: Mapping[str, Node], key: str) -> dict[str, str]:
    return {name: node.text for name, node in _table(fields, key).items()}


def _setting(node: Node) -> Setting:
    if isinstance(node.value, dict):
        return Setting({key: _setting(value) for key, value in node.value.items()}, node.origin)
    if isinstance(node.value, list):
        return Setting(tuple(map(_setting, node.value)), node.origin)
    return Setting(node.value, node.origin)
