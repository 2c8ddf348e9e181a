"""Reachability and cycles in a directed graph of names."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

Successors = Mapping[str, Sequence[str]]


def successors(pairs: Iterable[tuple[str, str]]) -> Successors:
    graph = defaultdict(list)
    for source, target in pairs:
        graph[source].append(target)
    return dict(graph)


def reachable(graph: Successors, starts: Iterable[str]) -> set[str]:
    return set(_finishing_order(graph, starts, set()))


def components(pairs: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Map each name to a representative that it shares with exactly those that it lies on a cycle with."""
    forward, backward = successors(pairs), successors((target, source) for source, target in pairs)
    seen: set[str] = set()
    return {
        member: name
        for name in reversed(_finishing_order(forward, forward, set()))
        for member in _finishing_order(backward, [name], seen)
    }


def _finishing_order(graph: Successors, starts: Iterable[str], seen: set[str]) -> list[str]:
    # With a stack of its own, since a chain of states can be longer than Python's.
    order = []
    stack = [("", iter(starts))]
    while stack:
        name = next((name for name in stack[-1][1] if name not in seen), None)
        if name is None:
            order.append(stack.pop()[0])
        else:
            seen.add(name)
            stack.append((name, iter(graph.get(name, ()))))
    return order[:-1]
