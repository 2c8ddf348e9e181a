"""The tree of machine instances that a workflow's references expand to."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gtd.workflow import shapes
from gtd.workflow.checker import Checker, Scope
from gtd.workflow.content import BUILTIN
from gtd.workflow.document import Node
from gtd.workflow.findings import quoted, suggestion

MAX_NESTING = 32
MAX_STATES = 10_000
MAX_INSTANCES = 30_000


class Machine(NamedTuple):
    """A machine as declared; `members` are its states and its references, in order."""

    name: str
    node: Node
    entry: Node | None
    model: Node | None
    members: Mapping[str, Node]
    references: Mapping[str, Mapping[str, Node]]


class Instance(NamedTuple):
    """A machine at one place in the tree."""

    machine: Machine
    scope: Scope
    children: Mapping[str, "Instance"]

    def qualify(self, local: str) -> str:
        return f"{self.scope.name}.{local}" if self.scope.name else local

    def walk(self) -> Iterator["Instance"]:
        yield self
        for child in self.children.values():
            yield from child.walk()

    def resolve(self, target: str) -> str | None:
        """Return the qualified state that a target written in this instance names, if any."""
        local, dot, rest = target.partition(".")
        if child := self.children.get(local):
            return child.resolve(rest) if dot else child.start
        return self.qualify(local) if local in self.machine.members and not dot else None

    @property
    def start(self) -> str | None:
        return self.resolve(self.machine.entry.text) if self.machine.entry else None


class _Size(NamedTuple):
    states: int
    instances: int
    nesting: int


def expand(declared: Mapping[str, Node], root: Node, checker: Checker) -> Instance | None:
    """Return the instance of the root machine, or None if the references do not make a tree."""
    machines = {name: _machine(name, node, checker) for name, node in declared.items()}
    sizer = _Sizer(machines, checker)
    size = sizer.measure(root, ())
    if size is None:
        return None
    if size.states > MAX_STATES:
        checker.findings.stop(root, f"the machines expand to more than the limit of {MAX_STATES:,} states")
    if size.instances > MAX_INSTANCES:
        checker.findings.stop(root, f"the machines expand to more than the limit of {MAX_INSTANCES:,} instances")
    for name, machine in machines.items():
        if name not in sizer.sizes and machine.node.file is not BUILTIN:
            checker.findings.add(machine.node, f"machine {quoted(name)} is never referenced")
    return _instantiate(machines, root.text, Scope("", {}, None))


def _machine(name: str, node: Node, checker: Checker) -> Machine:
    where = f"machine {quoted(name)}"
    fields = checker.fields(shapes.MACHINE, node, where)
    members = fields["states"].fields if "states" in fields else {}
    references = {
        local: checker.fields(shapes.REFERENCE, member, f'{where}: reference "{local}"')
        for local, member in members.items()
        if "machine" in member.fields or "with" in member.fields
    }
    return Machine(name, node, fields.get("entry"), fields.get("model"), members, references)


class _Sizer:
    """Sizes each machine once, so that a tree too large to build is refused without building it."""

    def __init__(self, machines: Mapping[str, Machine], checker: Checker) -> None:
        self._machines = machines
        self._findings = checker.findings
        self.sizes: dict[str, _Size | None] = {}

    def measure(self, reference: Node, path: tuple[str, ...]) -> _Size | None:
        name = reference.text
        if name not in self._machines:
            self._findings.add(reference, f"machine {quoted(name)} is not defined{suggestion(name, self._machines)}")
            return None
        if name in path:
            cycle = " → ".join((*path[path.index(name) :], name))
            self._findings.add(reference, f"the machines refer to each other in a cycle: {cycle}")
            return None
        known = self.sizes.get(name)
        if len(path) + (known.nesting if known else 0) > MAX_NESTING:
            self._findings.stop(reference, f"machines are nested deeper than the limit of {MAX_NESTING}")
        if name not in self.sizes:
            self.sizes[name] = self._size(self._machines[name], (*path, name))
        return self.sizes[name]

    def _size(self, machine: Machine, path: tuple[str, ...]) -> _Size | None:
        measured = [self.measure(each["machine"], path) for each in machine.references.values() if "machine" in each]
        children = [size for size in measured if size]
        if len(children) < len(machine.references):
            return None
        return _Size(
            states=len(machine.members) + sum(child.states - 1 for child in children),
            instances=1 + sum(child.instances for child in children),
            nesting=max((child.nesting + 1 for child in children), default=0),
        )


def _instantiate(machines: Mapping[str, Machine], name: str, scope: Scope) -> Instance:
    children: dict[str, Instance] = {}
    instance = Instance(machines[name], scope, children)
    for local, reference in instance.machine.references.items():
        inner = Scope(instance.qualify(local), reference["with"].fields if "with" in reference else {}, scope)
        children[local] = _instantiate(machines, reference["machine"].text, inner)
    return instance
