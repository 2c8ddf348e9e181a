"""Holds a document to its shape, filling in `$params` and content files on the way."""

from collections.abc import Mapping
from typing import NamedTuple

from gtd.errors import ConfigError
from gtd.workflow.content import ContentFiles, is_path
from gtd.workflow.document import Node
from gtd.workflow.findings import Findings, quoted, suggestion
from gtd.workflow.shapes import PARAM, STATE, Items, Open, Record, Shape, Table, Text
from gtd.workflow.templates import javascript_in


class Scope(NamedTuple):
    """The machine instance that a value is written in, and the `with:` that its parent gave it."""

    name: str
    bindings: Mapping[str, Node]
    parent: "Scope | None"


class Checker:
    """Returns what is sound in a value and reports the rest, so that one mistake hides no other."""

    def __init__(self, findings: Findings, files: ContentFiles) -> None:
        self.findings = findings
        self._files = files
        self.scopes: dict[Node, str] = {}
        """For a scalar that came through `with:`, the instance where it was written."""

    def fields(self, shape: Record, node: Node, where: str, scope: Scope | None = None) -> Mapping[str, Node]:
        """Return the sound keys of a record; `$params` are filled in only where there is a scope."""
        checked = self._check(shape, node, where, scope)
        return checked.fields if checked else {}

    def _check(self, shape: Shape, node: Node, where: str, scope: Scope | None) -> Node | None:
        if type(shape) is Open:
            return node
        value = node.value
        if scope and type(value) is str and value[:1] == "$" and PARAM.fullmatch(value):
            return self._bound(shape, node, where, scope)
        if type(shape) is Text:
            return self._text(shape, node, where)
        if type(shape) is Record and shape.short and type(value) is str:
            return node.holding({shape.short: node})
        if type(shape) is Items and type(value) is list:
            return node.holding([item for item in value if self._text(shape.item, item, where)])
        if type(value) is dict or node.blank:
            if type(shape) is Record:
                return self._record(shape, node, where, scope)
            if type(shape) is Table:
                return self._table(shape, node, where, scope)
        self._mismatch(node, where, "a list" if type(shape) is Items else "a mapping")
        return None

    def _bound(self, shape: Shape, node: Node, where: str, scope: Scope) -> Node | None:
        bound = scope.bindings.get(node.text[1:])
        if bound is None or scope.parent is None:
            near = suggestion(node.text[1:], scope.bindings)
            self.findings.add(node, f'{where}: the param {node.text} is unbound: no "with" gives it a value{near}')
            return None
        if bound.value in ("", None):
            return None
        checked = self._check(shape, bound, where, scope.parent)
        return checked and self._written_in(checked, scope.parent.name)

    def _written_in(self, node: Node, scope: str) -> Node:
        if node in self.scopes:
            return node
        if isinstance(node.value, dict):
            copy = node.holding({key: self._written_in(value, scope) for key, value in node.value.items()})
        else:
            copy = node.holding(node.value)
        self.scopes[copy] = scope
        return copy

    def _text(self, shape: Text, node: Node, where: str) -> Node | None:
        text = "" if node.blank else node.value
        if type(text) is not str or not (text or shape.empty) or (shape.pattern and not shape.pattern.fullmatch(text)):
            self._mismatch(node, where, shape.expected)
            return None
        if "\0" in text:
            self.findings.add(node, f"{where} holds a NUL, where bash and git would cut it short")
            return None
        if shape.content and is_path(text):
            try:
                node = node.holding(self._files.read(node))
            except ConfigError as error:
                self.findings.add(node, f"{where}: {error.message}")
                return None
        if shape.template and (finding := javascript_in(node.text)):
            self.findings.add(node, f"{where}: {finding}")
        return node

    def _record(self, shape: Record, node: Node, where: str, scope: Scope | None) -> Node | None:
        before = len(self.findings)
        sound = {}
        for key, value in node.fields.items():
            if key not in shape.keys:
                self.findings.add(value, f"{where}: {_unknown(key, shape)}".removeprefix(": "))
            elif value.value is not None:
                inner = f'{where}: "{key}"' if where else f'"{key}"'
                if checked := self._check(shape.keys[key][0], value, inner, scope):
                    sound[key] = checked
        for key in shape.required:
            if key in sound:
                continue
            if key not in node.fields or node.fields[key].value is None:
                self.findings.add(node, f'{where}: "{key}" is missing{_extends_hint(shape, node)}')
            elif len(self.findings) == before:
                # A $param bound to "" takes with it the edge or the cap that cannot do without it.
                return None
        return node.holding(sound)

    def _table(self, shape: Table, node: Node, where: str, scope: Scope | None) -> Node:
        sound = {}
        for key, value in node.fields.items():
            inner = f"{where}: {quoted(key)}"
            if shape.key.pattern and not shape.key.pattern.fullmatch(key):
                self.findings.add(value, f"{inner} must be {shape.key.expected}")
            elif shape.key.template and (finding := javascript_in(key)):
                self.findings.add(value, f"{where}: {finding}")
            elif checked := self._check(shape.value, value, inner, scope):
                sound[key] = checked
        return node.holding(sound)

    def _mismatch(self, node: Node, where: str, expected: str) -> None:
        if node.blank or node.value == "":
            found = "empty"
        elif node.value is None:
            found = "null (there is no such key to remove)"
        else:
            found = {list: "a list", dict: "a mapping"}.get(type(node.value)) or quoted(node.text)
        self.findings.add(node, f"{where or 'a config'} must be {expected}, not {found}")


def _unknown(key: str, shape: Record) -> str:
    if key == "model" and shape is STATE:
        return '"model" belongs on the machine, not on a state'
    return f"unknown key {quoted(key)}" + (suggestion(key, shape.keys) or f"; the keys are {', '.join(shape.keys)}")


def _extends_hint(shape: Record, node: Node) -> str:
    if "extends" in shape.keys and "extends" not in node.fields:
        return '; to change only a part of the bundled workflow, add "extends: builtin"'
    return ""
