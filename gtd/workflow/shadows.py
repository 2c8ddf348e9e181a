"""Whether the patterns before an edge leave any change for it to match."""

from collections.abc import Iterable, Sequence

from gtd.workflow.patterns import ANY, CLEAN, STATUSES, Pattern

MAX_SEARCH = 20_000
_END = ""
# No glob names it, so it is the hardest character that a star could stand for.
_OTHER = "\0"


def shadowed(pattern: Pattern, earlier: Sequence[Pattern]) -> bool:
    """Say whether everything that a pattern matches is matched by an earlier one, or by several together."""
    if pattern.status == CLEAN:
        return pattern in earlier
    for status in STATUSES if pattern.status == ANY else (pattern.status,):
        if pattern.literal:
            covered = any(other.fits(status, pattern.literal) for other in earlier)
        else:
            covered = _covered(pattern, [other for other in earlier if other.status in (status, ANY)])
        if not covered:
            return False
    return True


def _covered(pattern: Pattern, earlier: Sequence[Pattern]) -> bool:
    """Search for a path that only `pattern` fits, by running all the globs as automata side by side."""
    own, others = _Automaton([pattern]), _Automaton(earlier)
    frontier = [(own.start, others.start, "/")]
    seen = set(frontier)
    while frontier and len(seen) < MAX_SEARCH:
        mine, theirs, last = frontier.pop()
        if last != "/" and own.accepts(mine) and not others.accepts(theirs):
            return False
        for character in own.expected(mine) - ({"/"} if last == "/" else set()):
            step = own.step(mine, character), others.step(theirs, character), "/" if character == "/" else ""
            if step[0] and step not in seen:
                seen.add(step)
                frontier.append(step)
    return not frontier


class _Automaton:
    """Globs laid end to end as single characters and stars; a state is a set of places in that row."""

    def __init__(self, patterns: Iterable[Pattern]) -> None:
        self._row: list[str] = []
        starts = []
        for pattern in patterns:
            starts.append(len(self._row))
            for token in pattern.tokens:
                self._row += ["**/", "**", "/"] if token == "**/" else [token] if token[0] == "*" else token
            self._row.append(_END)
        self.start = self._skipping(starts)

    def accepts(self, places: frozenset[int]) -> bool:
        return any(self._row[at] == _END for at in places)

    def expected(self, places: frozenset[int]) -> set[str]:
        return {_OTHER, "/", *(self._row[at] for at in places)} - {_END, "*", "**", "**/"}

    def step(self, places: frozenset[int], character: str) -> frozenset[int]:
        staying = ("**",) if character == "/" else ("*", "**")
        stayed = [at for at in places if self._row[at] in staying]
        return self._skipping(stayed + [at + 1 for at in places if self._row[at] == character])

    def _skipping(self, places: list[int]) -> frozenset[int]:
        """Add the places that are reached by letting stars stand for nothing."""
        reached = set()
        while places:
            if (at := places.pop()) not in reached:
                reached.add(at)
                places += {"*": [at + 1], "**": [at + 1], "**/": [at + 1, at + 3]}.get(self._row[at], [])
        return frozenset(reached)
