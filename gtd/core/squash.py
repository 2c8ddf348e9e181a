"""Turning a process into one commit."""

import posixpath
from collections.abc import Iterator
from itertools import starmap, takewhile
from typing import NamedTuple

from gtd.core import plan, retention, steps, turns
from gtd.core.plan import Built, Move, Step, Text
from gtd.core.rendering import cost_names, render
from gtd.core.rest import Rest
from gtd.core.snapshot import HISTORY
from gtd.core.values import Change, Usage
from gtd.core.wording import restore_command, rows
from gtd.errors import Refusal
from gtd.text import unfenced
from gtd.workflow.model import HUMAN, Edge, State
from gtd.workflow.patterns import Pattern, lies_in

_LONG_BYTES = 16 * 1024


class Squash(NamedTuple):
    """The message, and the fate of each pending change and of the files that the process added for itself."""

    message: str
    entering: tuple[Change, ...]
    consumed: tuple[Change, ...]
    staying: tuple[Change, ...]
    dropped: tuple[str, ...]
    sources: frozenset[str]
    """The files that the template read."""
    made: tuple[Change, ...]
    """What the turns have changed."""

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


def decide(rest: Rest, finale: State, edge: Edge | None, usage: Usage) -> Squash:
    """Render the message and sort the changes."""
    message, sources = _message(rest, finale, usage)
    made = rest.diff(rest.process.base.id, rest.head.tip)
    since_base = {path: status for status, path in made}
    entering, consumed, staying = [], [], []
    for change in rest.pending:
        status, path = change
        is_new = since_base.get(path, status) == "A"
        # A sketch of the next change is the person's, even where it lies among gtd's files.
        is_sketch = path == rest.sketch_file != rest.file and path not in sources and status != "D"
        if is_sketch and is_new:
            staying.append(change)
        elif is_new and (rest.is_steering(path) or path == rest.file or path in sources):
            consumed.append(change)
        elif change in rest.changes and (
            _is_tidying(rest, path) or (edge and Pattern.parse(edge.pattern).fits(*change))
        ):
            entering.append(change)
        else:
            staying.append(change)
    dropped = sorted({*rest.plumbing(made), *(path for _, path in consumed)})
    return Squash(message, tuple(entering), tuple(consumed), tuple(staying), tuple(dropped), frozenset(sources), made)


def expect_sources(rest: Rest, squash: Squash) -> Iterator[Step]:
    """Refuse if a message's file was edited after it was read, since the edit would be removed unused."""
    return starmap(plan.ExpectContent, _pending_sources(rest, squash))


def squash_steps(rest: Rest, squash: Squash, usage: Usage) -> Iterator[Step]:
    """Build the commit, with all that can fail, before the branch moves."""
    tip, process = rest.head.tip, rest.process
    kept = {path for _, path in squash.staying}
    yield plan.BuildTree(process.tip.tree, (*squash.entering, *squash.consumed), squash.dropped)
    message = _by_reference(rest, squash, turns.message(squash.message, [(turns.HISTORY, tip)]))
    yield plan.BuildCommit(process.base.id, message, f"{turns.HISTORY}: {tip}")
    yield plan.Stage((*squash.entering, *(change for change in squash.consumed if change.status == "D")))
    record, keep = retention.retain(rest, "squashed", turns.usage_trailers(usage))
    yield record
    discard = tuple(path for path in squash.dropped if path not in kept)
    yield from steps.move_and_discard(rest, (retention.SQUASH_REASON, Built.COMMIT), discard, Move(HISTORY, tip), keep)
    yield from retention.close_inbox(rest)
    details = f"\nLeft uncommitted:{rows(squash.staying)}" if squash.staying else ""
    details += _unused_sketch(rest, squash) + _strays(rest, squash, keep.ref)
    if process.turns and rest.reader.is_pushed(process.turns[0].commit.id):
        details += "\nIts turns were already pushed, so the next push must be forced: git push --force-with-lease"
    yield plan.Say(f"squashed into one commit: {squash.subject[:200]}", details)


def _unused_sketch(rest: Rest, squash: Squash) -> str:
    """Name the files of the sketch that were set aside and that the result does not touch."""
    if not (process := rest.process).turns:
        return ""
    first, *later = process.turns
    additions = takewhile(lambda turn: rest.has_flag(turn.source, "sketching"), later)
    sketch = [first, *(turn for turn in additions if turn.actor == HUMAN)][-1].commit.id
    sketched = rest.diff(process.base.id, sketch)
    used = {path for _, path in (*squash.made, *rest.pending)}
    unused = [path for status, path in sketched if status != "D" and path not in used and not rest.is_steering(path)]
    if not unused:
        return ""
    command = restore_command(sketch, unused, process.base.id, *sorted({path for _, path in sketched} - set(unused)))
    return f"\nThese files of your sketch play no part in the result:{rows(unused)}\nTo bring them back:\n  {command}"


def _strays(rest: Rest, squash: Squash, record: str) -> str:
    """Name the uncommitted files that the squash removes though the workflow did not ask for them."""
    known = [*rest.chart.roles.values(), *rest.chart.files.values(), *squash.sources]
    if not (paths := [path for status, path in squash.consumed if status == "A" and not lies_in(known, path)]):
        return ""
    command = restore_command(record, paths, rest.head.tip, *known)
    return f"\nThese lay among gtd's own files, and went with them:{rows(paths)}\nTo bring them back:\n  {command}"


def _is_tidying(rest: Rest, path: str) -> bool:
    """Whether a change is a script's, putting a declared steering file back as the project had it."""
    return rest.state.kind == "script" and lies_in(list(rest.chart.roles.values()), path)


def _pending_sources(rest: Rest, squash: Squash) -> Iterator[tuple[str, bytes]]:
    for _, path in squash.consumed:
        if path in squash.sources and (content := rest.reader.file(path)) is not None:
            yield path, content


def _by_reference(rest: Rest, squash: Squash, message: str) -> Text:
    """Leave a long text in its file, so that the script still fits into the one argument of `bash -c`."""
    for path, content in _pending_sources(rest, squash):
        if len(content) > _LONG_BYTES and (text := content.decode().rstrip("\n")) in message:
            before, _, after = message.partition(text)
            return before, plan.FileText(path), after
    return (message,)


def _message(rest: Rest, finale: State, usage: Usage) -> tuple[str, set[str]]:
    texts: dict[str, str] = {}

    def read(path: str) -> str:
        path = posixpath.normpath(path)
        if (text := rest.read(path)) is None:
            raise Refusal("empty-message", f"there is no file {path}", "Write the commit message there.", [path])
        return texts.setdefault(path, unfenced(text))

    message = render(rest, finale.content, finale, read=read, **cost_names(rest.usage(usage))).strip()
    written = {rest.file, *(path for _, path in rest.changes)}
    if blank := [path for path, text in texts.items() if path in written and not text.strip()]:
        raise Refusal("empty-message", f"{blank[0]} is empty", "Write the commit message there.", blank)
    if not message:
        raise Refusal("empty-message", "the commit message is empty")
    return message, set(texts)
