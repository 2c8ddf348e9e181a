"""The active workflow as one YAML document that loads again."""

import re
from collections.abc import Mapping
from pathlib import Path

import yaml

from gtd.workflow.config import load_source
from gtd.workflow.document import Node
from gtd.workflow.shapes import WORKFLOW

TAG = "tag:yaml.org,2002:"


def show(directory: Path, env: Mapping[str, str], root: Path | None = None) -> str:
    """Return a `.gtdrc` that needs no other file, with the cascade, `extends`, vars and modes merged in."""
    config, declared, inlined = load_source(directory, env, root)
    workflow = config.workflow
    keys = {key: _tree(node, inlined) for key, node in declared.fields.items() if node.value is not None}
    keys["vars"] = _mapping({name: _scalar(value) for name, value in workflow.vars.items()})
    keys["modes"] = _mapping(
        {
            name: _mapping(
                {key: _scalar(text) for key, text in (("format", m.format), ("validate", m.validate)) if text}
            )
            for name, m in workflow.modes.items()
        }
    )
    ordered = {key: keys[key] for key in WORKFLOW.keys if key in keys and keys[key].value and key != "extends"}
    text: str = yaml.serialize(_mapping({"workflow": _mapping(ordered)}), allow_unicode=True, width=2**30)
    return text


def _tree(node: Node, inlined: Mapping[Node, str]) -> yaml.Node:
    if isinstance(node.value, dict):
        return _mapping({key: _tree(value, inlined) for key, value in node.value.items()})
    if isinstance(node.value, list):
        return yaml.SequenceNode(f"{TAG}seq", [_tree(item, inlined) for item in node.value], flow_style=True)
    if node.value is None:
        return yaml.ScalarNode(f"{TAG}null", "" if node.blank else "null")
    return _scalar(inlined.get(node, node.value))


def _mapping(fields: Mapping[str, yaml.Node]) -> yaml.Node:
    return yaml.MappingNode(f"{TAG}map", [(_scalar(key), value) for key, value in fields.items()], flow_style=False)


def _scalar(text: str) -> yaml.Node:
    if text in ("true", "false"):
        return yaml.ScalarNode(f"{TAG}bool", text)
    if re.fullmatch("0|[1-9][0-9]*", text):
        return yaml.ScalarNode(f"{TAG}int", text)
    # YAML takes these for line breaks, so only an escape keeps them.
    style = '"' if re.search("[\x85\u2028\u2029]", text) else "|" if "\n" in text else None
    return yaml.ScalarNode(f"{TAG}str", text, style=style)
