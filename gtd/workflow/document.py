"""YAML or JSON text as a tree whose scalars are the text as typed, and whose nodes know where they stand."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn

import yaml

from gtd.errors import ConfigError
from gtd.text import MAX_FILE_BYTES
from gtd.workflow.findings import Findings, quoted

MAX_DEPTH = 32
MAX_VALUES = 250_000
MAX_CHARACTERS = 4 * MAX_FILE_BYTES
TOO_DEEP = f"values are nested deeper than the limit of {MAX_DEPTH}"
NULLS = frozenset({"", "~", "null", "Null", "NULL"})
STANDARD_TAGS = frozenset(f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "map", "seq"))
# What a syntax error usually comes from, by a sign on its line or the one before.
SLIPS = (
    (r"(?m)^```", "remove the Markdown fence"),
    (r"(?m)^\s*/[/*]", "a comment starts with #"),
    ("\xa0", "replace the no-break space with a plain one"),
    (r'(?m)^ *\t\s*[^\s"{}\]]', "indent with spaces, not tabs"),
    (r"(?m)^\s*\* ", "put a pattern that starts with * in quotes"),
    (r"(?m): [^\"'{\n]*: ", 'put a value that holds ": " in quotes'),
)

_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Unreadable(ConfigError):
    """A file that cannot be read to its end."""


class Node:
    """A value and its place; `blank` tells a key with nothing after it from a `null` that was typed."""

    __slots__ = ("blank", "file", "line", "value")

    def __init__(self, value: "str | list[Node] | dict[str, Node] | None", file: Path, line: int) -> None:
        self.value = value
        self.file = file
        self.line = line
        self.blank = False

    @property
    def origin(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def text(self) -> str:
        """The scalar, or nothing for any other value."""
        return self.value if isinstance(self.value, str) else ""

    @property
    def fields(self) -> Mapping[str, "Node"]:
        """The mapping, or nothing for any other value."""
        return self.value if isinstance(self.value, dict) else {}

    def holding(self, value: "str | list[Node] | dict[str, Node] | None") -> "Node":
        """Return another value at the same place."""
        return Node(value, self.file, self.line)


def parse(text: str, file: Path, findings: Findings) -> Node | None:
    """Return the one document of a file, or None if it holds none; raise `Unreadable` if it cannot be parsed."""
    if text.lstrip().startswith("{"):
        text = _json_as_yaml(text)
    try:
        return _Composer(text, file, findings).document()
    except yaml.MarkedYAMLError as error:
        raise Unreadable(_syntax_error(error, text, file)) from error
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise Unreadable(f"{file}:{line}: {error.reason}") from error


def overlay(base: Node | None, over: Node) -> Node:
    """Merge mappings key by key: `null` removes a key, and an `on` map is replaced whole, as its order matters."""
    if base is None or not isinstance(base.value, dict):
        return over
    if over.blank:
        return base
    if not isinstance(over.value, dict):
        return over
    merged = dict(base.value)
    for key, node in over.value.items():
        if node.value is None and not node.blank and key in merged:
            del merged[key]
        else:
            merged[key] = node if key == "on" else overlay(merged.get(key), node)
    return over.holding(merged)


class _Composer:
    """Builds the tree from parser events: libyaml's own composer recurses without a limit, and would crash."""

    def __init__(self, text: str, file: Path, findings: Findings) -> None:
        self._next: Any = _Parser(text).get_event
        self._file = file
        self._findings = findings
        # An alias counts as all that it stands for: its values, its characters and its depth.
        self._anchors: dict[str, tuple[Node, int, int, int]] = {}
        self._values = self._characters = self._deepest = 0

    def document(self) -> Node | None:
        self._next()
        found = None
        while type(self._next()) is yaml.DocumentStartEvent:
            event = self._next()
            node = self._node(event, event.start_mark.line + 1, 0)
            self._next()
            self._values += 10
            if node.value is not None:
                if found:
                    self._refuse(node.line, "a second YAML document starts here; remove the --- before it")
                found = node
        return found

    def _node(self, event: Any, line: int, depth: int) -> Node:
        kind = type(event)
        if kind is yaml.AliasEvent:
            return self._alias(event.anchor, line, depth)
        if event.tag and event.tag not in STANDARD_TAGS:
            # Unquoted, `! grep -q TODO` would lose its `!` and mean the opposite.
            self._refuse(line, f"YAML reads {quoted(event.tag)} as a tag; put a value that starts with ! in quotes")
        values, characters, deepest = self._values, self._characters, self._deepest
        self._values += 1
        self._deepest = depth
        if self._values > MAX_VALUES or depth > MAX_DEPTH:
            self._check_limits(line)
        node = Node(None, self._file, line)
        if kind is yaml.MappingStartEvent:
            node.value = self._mapping(depth + 1)
        elif kind is yaml.SequenceStartEvent:
            node.value = self._sequence(depth + 1)
        elif event.style or event.tag or event.value not in NULLS:
            node.value = event.value
            self._characters += len(event.value)
        else:
            node.blank = not event.value
        if event.anchor:
            size = self._values - values, self._characters - characters, self._deepest - depth
            self._anchors[event.anchor] = node, *size
        if deepest > self._deepest:
            self._deepest = deepest
        return node

    def _alias(self, anchor: str, line: int, depth: int) -> Node:
        if anchor not in self._anchors:
            self._refuse(line, f"no anchor {quoted(anchor)} is complete here; put text that starts with * in quotes")
        node, values, characters, height = self._anchors[anchor]
        self._values += values
        self._characters += characters
        self._deepest = max(self._deepest, depth + height)
        self._check_limits(line)
        return Node(node.value, self._file, line)

    def _sequence(self, depth: int) -> list[Node]:
        items = []
        while type(event := self._next()) is not yaml.SequenceEndEvent:
            items.append(self._node(event, event.start_mark.line + 1, depth))
        return items

    def _mapping(self, depth: int) -> dict[str, Node]:
        fields: dict[str, Node] = {}
        inherited: set[str] = set()
        while type(event := self._next()) is not yaml.MappingEndEvent:
            line = event.start_mark.line + 1
            key = self._key(event, line, depth)
            node = self._node(self._next(), line, depth)
            if key == "<<" and type(event) is yaml.ScalarEvent and not event.style:
                inherited |= self._merge(fields, node)
            elif key in fields and key not in inherited:
                self._findings.add(node, f"the key {quoted(key)} is repeated; it is also on line {fields[key].line}")
            else:
                fields[key] = node
                inherited.discard(key)
        return fields

    def _key(self, event: Any, line: int, depth: int) -> str:
        if type(event) is yaml.ScalarEvent and not event.anchor and not event.tag:
            self._characters += len(event.value)
            return str(event.value)
        key = self._node(event, line, depth).value
        if not isinstance(key, str):
            self._refuse(line, "a key must be text; put text that starts with { or [ in quotes")
        return key

    def _merge(self, fields: dict[str, Node], node: Node) -> set[str]:
        before = set(fields)
        for source in node.value if isinstance(node.value, list) else [node]:
            if not isinstance(source.value, dict):
                self._refuse(node.line, "<< takes a mapping or a list of mappings")
            fields.update({key: value for key, value in source.value.items() if key not in fields})
        return fields.keys() - before

    def _check_limits(self, line: int) -> None:
        if self._deepest > MAX_DEPTH:
            self._refuse(line, TOO_DEEP)
        if self._values > MAX_VALUES:
            self._refuse(line, f"with any aliases expanded, the file is over the limit of {MAX_VALUES:,} values")
        if self._characters > MAX_CHARACTERS:
            self._refuse(line, f"with its aliases expanded, the file is over the limit of {MAX_CHARACTERS >> 20} MiB")

    def _refuse(self, line: int, message: str) -> NoReturn:
        raise Unreadable(f"{self._file}:{line}: {message}")


def _json_as_yaml(text: str) -> str:
    """Respell the two things that JSON allows and YAML does not: tabs around the document, and surrogate pairs."""

    def joined(pair: re.Match[str]) -> str:
        return bytes.fromhex(pair[1] + pair[2]).decode("utf-16-be") if pair[1] else pair[0]

    body = text.lstrip()
    text = "\n" * text.count("\n", 0, len(text) - len(body)) + body.rstrip()
    return re.sub(r"\\\\|\\u([dD][89abAB][\da-fA-F]{2})\\u([dD][c-fC-F][\da-fA-F]{2})", joined, text, flags=re.ASCII)


def _syntax_error(error: yaml.MarkedYAMLError, text: str, file: Path) -> str:
    line = error.problem_mark.line if error.problem_mark else 0
    start = error.context_mark.line if error.context_mark else line
    if "nesting depth" in str(error.problem):
        # The scanner looks ahead, so it can reach a limit of its own first.
        return f"{file}:{line + 1}: {TOO_DEEP}"
    message = f"{file}:{line + 1}: not valid YAML or JSON: {error.problem}"
    if start != line:
        message += f" ({error.context} from line {start + 1})"
    typed = "\n".join(text.split("\n", line + 1)[max(line - 1, 0) : line + 1])
    return next((f"{message}; {advice}" for sign, advice in SLIPS if re.search(sign, typed)), message)
