"""A tree of machine instances, flattened to states whose targets are qualified names."""

from collections.abc import Collection, Mapping
from itertools import chain
from typing import NamedTuple, get_args

from gtd.errors import ConfigError
from gtd.workflow import graph, shapes
from gtd.workflow.checker import Checker
from gtd.workflow.content import BUILTIN, run_script
from gtd.workflow.document import Node
from gtd.workflow.findings import quoted, suggestion
from gtd.workflow.machines import Instance
from gtd.workflow.model import Edge, Flag, Group, Kind, RetryCap, Shortcut, State
from gtd.workflow.patterns import Pattern

MAX_EDGES = 50_000
KINDS: tuple[Kind, ...] = get_args(Kind)
FLAGS: tuple[Flag, ...] = get_args(Flag)
NEED_FILE = ("mode", "requireProgress", "answerGate", "requireRevert", "requireFollowUp")
COMMIT_KEYS = ("commit", "label", "retry", "file", "instead")
VERDICTS = ("pass", "fail")
MODEL = shapes.Record({"model": shapes.MACHINE.keys["model"]})


class Flat(NamedTuple):
    initial: str
    states: Mapping[str, State]
    groups: tuple[Group, ...]


def flatten(root: Instance, modes: Collection[str], checker: Checker, feedback: str) -> Flat:
    """Return every state of the tree; the result is sound only if the checker has no findings.

    `feedback` is the file of a `run` state that names none.
    """
    return _Flattener(root, modes, checker, feedback).flatten()


class _Flattener:
    def __init__(self, root: Instance, modes: Collection[str], checker: Checker, feedback: str) -> None:
        self._feedback = feedback
        self._root = root
        self._modes = modes
        self._checker = checker
        self._findings = checker.findings
        self._instances = {instance.scope.name: instance for instance in root.walk()}
        self._states: dict[str, State] = {}
        self._nodes: dict[str, Node] = {}
        self._groups: list[Group] = []
        self._missing: dict[str, list[tuple[Node, str]]] = {}
        """The undefined targets of each state, as findings."""
        self._edge_count = 0
        self._graph_is_whole = True

    def flatten(self) -> Flat:
        self._add(self._root)
        initial = self._root.start or ""
        if initial in self._states and self._states[initial].kind == "commit":
            self._findings.add(self._nodes[initial], f'state "{initial}": the initial state cannot be a commit')
        self._report_graph(initial)
        return Flat(initial, self._states, tuple(self._groups))

    def _add(self, instance: Instance) -> None:
        machine, scope = instance.machine, instance.scope
        where = f"machine {quoted(machine.name)}"
        if machine.entry and machine.entry.text not in instance.children:
            self._target(machine.entry, instance, where, "entry")
        model = None
        if machine.model:
            bound = self._checker.fields(MODEL, machine.node.holding({"model": machine.model}), where, scope)
            model = _text(bound, "model")
            if not any("prompt" in member.fields for member in machine.members.values()):
                self._findings.add(machine.model, f'{where}: "model" has no effect, as no state of its own is a prompt')
        if scope.parent:
            own = tuple(instance.qualify(local) for local in machine.members if local not in instance.children)
            parent = scope.parent.name or None
            self._groups.append(Group(scope.name, machine.name, own, parent, scope.name.count("."), model))
        for local, node in machine.members.items():
            if local in instance.children:
                self._add(instance.children[local])
            else:
                name = instance.qualify(local)
                self._nodes[name] = node
                self._states[name] = self._state(name, node, instance, model)

    def _state(self, name: str, node: Node, instance: Instance, model: str | None) -> State:
        where = _where(name)
        before = len(self._findings)
        fields = self._checker.fields(shapes.STATE, node, where, instance.scope)
        kinds = [kind for kind in KINDS if kind in fields]
        conditions = {flag: fields[flag].text[3:] for flag in FLAGS if _is_conditional(flag, fields)}
        flags = frozenset(flag for flag in FLAGS if flag in conditions or (_text(fields, flag) or "").lower() == "true")
        if len(self._findings) == before:
            self._report_kind(node, fields, kinds, where)
            self._report_file(fields, where)
        else:
            self._graph_is_whole = False
        kind = kinds[0] if kinds else "message"
        review_base = _text(fields, "reviewBase")
        state = State(
            name=name,
            kind=kind,
            content=_text(fields, kind) or "",
            actor=_text(fields, "actor"),
            edges=self._edges(fields["on"], instance, where) if "on" in fields else (),
            retry=self._retry(fields["retry"].fields, instance, where) if "retry" in fields else None,
            label=_text(fields, "label"),
            model=model if kind == "prompt" else None,
            file=_text(fields, "file"),
            mode=_text(fields, "mode"),
            flags=flags,
            review_base=None if review_base and review_base.lower() in ("true", "false") else review_base,
            drains=_text(fields, "drains"),
            instead=self._shortcuts(fields["instead"], instance, where) if "instead" in fields else (),
            guard_conditions=conditions,
        )
        return self._running(state, fields, instance, where) if "run" in fields else state

    def _running(self, state: State, fields: Mapping[str, Node], instance: Instance, where: str) -> State:
        """Return the script state that `run`, `pass` and `fail` stand for."""
        green, red = (self._target(fields[key], instance, where, key) if key in fields else "" for key in VERDICTS)
        file = state.file or self._feedback
        return state._replace(
            kind="script",
            content=run_script(),
            command=fields["run"].text,
            actor=state.actor or "check",
            file=file,
            edges=(Edge(f"A {file}", red), Edge(f"M {file}", red), Edge("* **", green), Edge("C", green)),
        )

    def _shortcuts(self, instead: Node, instance: Instance, where: str) -> tuple[Shortcut, ...]:
        # A bundled shortcut lapses with the state that it leads to.
        return tuple(
            Shortcut(condition, self._target(node, instance, where, "instead"))
            for condition, node in instead.fields.items()
            if node.file is not BUILTIN or self._written_in(node, instance).resolve(node.text)
        )

    def _report_kind(self, node: Node, fields: Mapping[str, Node], kinds: list[Kind], where: str) -> None:
        add = self._findings.add
        if "run" in fields or fields.keys() & VERDICTS:
            if kinds or "on" in fields or not fields.keys() >= {"run", *VERDICTS}:
                self._graph_is_whole = False
                add(node, f'{where}: "run", "pass" and "fail" go together, in place of "script" and "on"')
        elif len(kinds) != 1:
            add(node, f"{where}: must declare exactly one of {'/'.join(KINDS)} (found {len(kinds)})")
        elif kinds == ["commit"]:
            for key in fields:
                if key not in COMMIT_KEYS and _is_set(fields[key]):
                    add(fields[key], f'{where}: a commit state ends the process, so it takes no "{key}"')
        elif "actor" not in fields:
            add(node, f'{where}: "actor" is missing')

    def _report_file(self, fields: Mapping[str, Node], where: str) -> None:
        add = self._findings.add
        if "file" not in fields:
            for key in NEED_FILE:
                if key in fields and _is_set(fields[key]):
                    add(fields[key], f'{where}: "{key}" requires "file"')
        if (mode := fields.get("mode")) and mode.text not in self._modes:
            near = suggestion(mode.text, self._modes)
            add(mode, f'{where}: mode {quoted(mode.text)} is not declared under "modes"{near}')

    def _edges(self, on: Node, instance: Instance, where: str) -> tuple[Edge, ...]:
        self._edge_count += len(on.fields)
        if self._edge_count > MAX_EDGES:
            self._findings.stop(on, f"the machines expand to more than the limit of {MAX_EDGES:,} edges")
        edges = []
        for pattern, node in on.fields.items():
            try:
                # What a tag will print is not known yet, but a status before it can be checked.
                head, tag, _ = pattern.partition("<%")
                if not tag or len(head.split()) > 1 or head[-1:] == " ":
                    Pattern.parse(head + "…" if tag else head)
            except ConfigError as error:
                self._findings.add(node, f"{where}: {error.message}")
            fields = node.fields
            if "to" in fields:
                target = self._target(fields["to"], instance, where, "on")
                edges.append(Edge(pattern, target, _text(fields, "describe"), _text(fields, "action")))
        return tuple(edges)

    def _retry(self, fields: Mapping[str, Node], instance: Instance, where: str) -> RetryCap | None:
        if "otherwise" not in fields:
            return None
        otherwise = self._target(fields["otherwise"], instance, where, "retry.otherwise")
        per_machine = _text(fields, "per") == "machine"
        return RetryCap(int(_text(fields, "max") or 0), otherwise, "machine" if per_machine else "process")

    def _target(self, node: Node, instance: Instance, where: str, key: str) -> str:
        instance = self._written_in(node, instance)
        if (target := instance.resolve(node.text.strip())) is None:
            near = suggestion(node.text, instance.machine.members)
            finding = f'{where}: "{key}" target {quoted(node.text)} is not a defined state{near}'
            self._missing.setdefault(where, []).append((node, finding))
        return target or ""

    def _written_in(self, node: Node, instance: Instance) -> Instance:
        return self._instances[self._checker.scopes[node]] if node in self._checker.scopes else instance

    def _report_graph(self, initial: str) -> None:
        entries = [initial, *(name for name, state in self._states.items() if "entry" in state.flags)]
        reached = graph.reachable({name: state.targets for name, state in self._states.items()}, entries)
        stray = [name for name in self._states if name not in reached]
        # An override may cut bundled states off, and need not know of every one, or of where they lead.
        bundled = {name for name in stray if any(field.file is BUILTIN for field in self._nodes[name].fields.values())}
        for name in bundled:
            if all(node.file is BUILTIN for node, _ in self._missing.get(_where(name), ())):
                self._missing.pop(_where(name), None)
                state = self._states[name]
                self._states[name] = state._replace(edges=(), retry=None) if "" in state.targets else state
        for node, finding in chain.from_iterable(self._missing.values()):
            self._findings.add(node, finding)
        if self._graph_is_whole and not self._missing and initial in self._states:
            hint = 'lead an edge to it, or give it "entry: true"'
            for name in (name for name in stray if name not in bundled):
                finding = f'state "{name}" is unreachable from the initial state "{initial}": {hint}'
                self._findings.add(self._nodes[name], finding)


def _text(fields: Mapping[str, Node], key: str) -> str | None:
    return fields[key].text or None if key in fields else None


def _is_conditional(flag: Flag, fields: Mapping[str, Node]) -> bool:
    return flag in fields and shapes.STATE.keys[flag][0] is shapes.GUARD and fields[flag].text.startswith("if ")


def _is_set(node: Node) -> bool:
    return bool(node.value) and node.text.lower() != "false"


def _where(name: str) -> str:
    return f'state "{name}"'
