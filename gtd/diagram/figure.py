"""What a diagram shows when some of the workflow's machines are folded."""

from collections import Counter, defaultdict
from collections.abc import Iterator, KeysView, Sequence, Set
from typing import Literal, NamedTuple

from gtd.core.results import Chart
from gtd.text import counted
from gtd.workflow.graph import reachable
from gtd.workflow.model import Edge, Kind, State
from gtd.workflow.patterns import ANY, CLEAN, Pattern

MAX_WAYS_IN_CAPTION = 3

_VERBS = {"A": "added", "M": "edited", "D": "deleted", ANY: "changed"}
_GLOSSES = {CLEAN: "no change", "* **": "any change"}


class TextLine(NamedTuple):
    """One line of text; `style` is its class in diagram.css."""

    style: Literal["title", "detail", "action", "condition"]
    text: str


class Rectangle(NamedTuple):
    """A state or a folded machine."""

    name: str
    kind: Kind | Literal["machine"]
    lines: tuple[TextLine, ...]
    initial: bool = False


class Arrow(NamedTuple):
    """All the ways from one box to another; `moves` are the turns, as pairs of states, that it stands for."""

    tail: str
    head: str
    caption: tuple[TextLine, ...]
    tooltip: str
    moves: tuple[tuple[str, str], ...]
    diverts: bool = False
    """Whether it is taken in place of entering the tail: by a shortcut, or when a retry cap is used up."""


class Figure(NamedTuple):
    """`frames` are the unfolded machines, each after its parent."""

    boxes: tuple[Rectangle, ...]
    frames: tuple[str, ...]
    arrows: tuple[Arrow, ...]


def parent(name: str) -> str:
    """Return the machine that owns a state or another machine; empty for the root."""
    return name.rpartition(".")[0]


def local(name: str) -> str:
    """Return a name as its own machine spells it."""
    return name.rpartition(".")[2]


def gloss(pattern: str) -> str | None:
    """Return words for the two patterns that a newcomer cannot guess."""
    return _GLOSSES.get(pattern)


def figure(chart: Chart, unfolded: Set[str]) -> Figure:
    """Show the inside of the machines in `unfolded`, unless one around them is folded."""
    workflow = chart.workflow
    shown = {name: _shown_as(name, unfolded) for name in workflow.states}
    arrivals = Counter(target for source, target in _moves(chart) if shown[source] != shown[target])
    members: defaultdict[str, list[State]] = defaultdict(list)
    for name, state in workflow.states.items():
        members[shown[name]].append(state)
    boxes = tuple(
        _state_box(workflow.states[name], initial=name == workflow.initial)
        if name in workflow.states
        else _machine_box(name, states, arrivals)
        for name, states in members.items()
    )
    frames = tuple(dict.fromkeys(machine for box in boxes for machine in _machines_around(box.name)))
    return Figure(boxes, frames, (*_edge_arrows(chart, shown), *_diversion_arrows(chart, shown)))


def _moves(chart: Chart) -> KeysView[tuple[str, str]]:
    return dict.fromkeys((source, edge.target) for source, edges in chart.edges.items() for edge in edges).keys()


def _machines_around(name: str) -> list[str]:
    return [name[:index] for index, character in enumerate(name) if character == "."]


def _shown_as(state: str, unfolded: Set[str]) -> str:
    return next((machine for machine in _machines_around(state) if machine not in unfolded), state)


def _state_box(state: State, *, initial: bool) -> Rectangle:
    detail = [state.actor or "commit", *[local(state.name)] * bool(state.label), *["entry"] * ("entry" in state.flags)]
    lines = (TextLine("title", state.label or local(state.name)), TextLine("detail", " · ".join(detail)))
    return Rectangle(state.name, state.kind, lines, initial)


def _machine_box(name: str, states: Sequence[State], arrivals: Counter[str]) -> Rectangle:
    # The state that most others lead into says more about a machine than its name does.
    door = max(states, key=lambda state: arrivals[state.name])
    others = f" + {len(states) - 1} more" if len(states) > 1 else ""
    detail = f"{door.label}{others}" if door.label else counted(len(states), "state")
    return Rectangle(name, "machine", (TextLine("title", f"+ {local(name)}"), TextLine("detail", detail)))


def _edge_arrows(chart: Chart, shown: dict[str, str]) -> Iterator[Arrow]:
    bundles: defaultdict[tuple[str, str], list[tuple[str, Edge]]] = defaultdict(list)
    for source, edges in chart.edges.items():
        for edge in edges:
            if shown[source] == source or shown[source] != shown[edge.target]:
                bundles[shown[source], shown[edge.target]].append((source, edge))
    onward = _onward(chart)
    for (tail, head), ways in bundles.items():
        # Out of a folded machine, a pattern would be a condition on a state that is out of sight.
        caption = _caption(chart, tail, [edge for source, edge in ways if source == tail or edge.action])
        tooltip = "\n".join(
            " · ".join(filter(None, [f"{source} → {edge.target}", edge.action, edge.pattern, edge.describe]))
            for source, edge in ways
        )
        direct = dict.fromkeys((source, edge.target) for source, edge in ways)
        diverted = (move for source, aim in direct for move in _diverted_moves(chart, source, onward[aim]))
        yield Arrow(tail, head, caption, tooltip, (*direct, *diverted))


def _diversion_arrows(chart: Chart, shown: dict[str, str]) -> Iterator[Arrow]:
    onward = _onward(chart)
    passing = [(source, onward[aim]) for source, aim in _moves(chart)]
    for name, state in chart.workflow.states.items():
        ways: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        for target, words, reason in _diversions(state):
            ways[target, words].append(f"{name} → {target} · {reason}")
        if not ways:
            continue
        sources = [name, *(source for source, ends in passing if name in ends)]
        for (target, words), reasons in ways.items():
            if shown[name] != shown[target]:
                moves = tuple(move for source in sources for move in _diverted_moves(chart, source, onward[target]))
                caption = (TextLine("condition", words),)
                yield Arrow(shown[name], shown[target], caption, "\n".join(reasons), moves, diverts=True)


def _diverted_moves(chart: Chart, source: str, ends: list[str]) -> list[tuple[str, str]]:
    """Return the diverted turns from `source`: they name where they end, and not what they passed over."""
    declared = {edge.target for edge in chart.edges[source]}
    return [(source, end) for end in ends if end not in declared]


def _onward(chart: Chart) -> dict[str, list[str]]:
    """Return for each state all those, itself included, in which a turn that aims at it may end."""
    graph = {name: [target for target, _, _ in _diversions(state)] for name, state in chart.workflow.states.items()}
    return {name: sorted(reachable(graph, [name])) for name in graph}


def _diversions(state: State) -> Iterator[tuple[str, str, str]]:
    """Yield where a turn that aims at the state may go in its place, with a caption and the full reason."""
    for condition, target in state.instead:
        yield target, "shortcut", f"passed over if {condition}"
    if state.retry:
        words = f"after {counted(state.retry.max, 'visit')}"
        yield state.retry.otherwise, words, words


def _caption(chart: Chart, tail: str, edges: Sequence[Edge]) -> tuple[TextLine, ...]:
    ways = [
        [TextLine("action", edge.action), TextLine("condition", gloss(edge.pattern) or edge.pattern)]
        for edge in edges
        if edge.action
    ]
    patterns = [Pattern.parse(edge.pattern) for edge in edges if not edge.action]
    conditions = _conditions(patterns, chart.state_dir, only_way=len(edges) == len(chart.edges.get(tail, ())))
    ways += (
        [TextLine("condition", f"or {words}" if index else words)] for index, words in enumerate(conditions, len(ways))
    )
    if len(ways) > MAX_WAYS_IN_CAPTION:
        ways[1:] = [[TextLine("condition", f"or {len(ways) - 1} more")]]
    return tuple(line for way in ways for line in way)


def _conditions(patterns: Sequence[Pattern], state_dir: str, *, only_way: bool) -> Iterator[str]:
    """Put patterns into words, once for each glob; a way that is always taken needs none."""
    by_glob: defaultdict[str, list[str]] = defaultdict(list)
    for pattern in patterns:
        by_glob[pattern.glob].append(pattern.status)
    if ANY not in by_glob.get("**", ()):
        for glob, statuses in by_glob.items():
            subject = "any file" if glob == "**" else glob.removeprefix(f"{state_dir}/")
            yield f"{subject} {' or '.join(_VERBS[status] for status in statuses)}" if glob else _GLOSSES[CLEAN]
    elif "" not in by_glob:
        yield _GLOSSES["* **"] if only_way else "other changes"
    elif not only_way:
        yield "otherwise"
