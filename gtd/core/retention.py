"""Turns that have left the branch, which a ref of their own keeps until they are forgotten."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, get_args

from gtd.core import plan, turns
from gtd.core.plan import Built, Move, Step, Text
from gtd.core.rest import Rest
from gtd.core.results import Ending
from gtd.core.snapshot import HISTORY, Reader
from gtd.core.values import Note, Usage
from gtd.core.wording import rows
from gtd.stored import RETAINED

SQUASH = "Gtd-Squash"
KEPT = "Gtd-Kept"
SQUASH_REASON = "gtd: squash into "

_ENDINGS: dict[str, Ending] = {f"gtd: {ending}": ending for ending in get_args(Ending)}


class Retained(NamedTuple):
    """The turns up to `tip`, and what is known of how they left the branch."""

    tip: str
    ending: Ending | None = None
    squash: str | None = None
    kept: str | None = None
    """After an undo, the commit that stayed on the branch."""
    usage: Usage = Usage()
    """What the landing that squashed them spent."""
    notes: tuple[Note, ...] = ()
    """The notes that were still in the inbox."""


def retain(rest: Rest, ending: Ending, trailers: Iterable[turns.Trailer] = ()) -> tuple[Step, Move]:
    """Return the step that records the last `BuildTree` and how the turns end, and the move that keeps the record."""
    ref = f"{RETAINED}/{rest.head.tip}"
    notes = turns.note_trailers(rest.inbox if ending != "undone" else ())
    text = turns.message(f"gtd: {ending}", [*trailers, *notes])
    message: Text = (f"{text}\n{SQUASH}: ", Built.COMMIT) if ending == "squashed" else (text,)
    # Turns that were restored and now end again keep their first record too.
    parents = dict.fromkeys(filter(None, (rest.head.tip, rest.reader.ref(ref))))
    return plan.BuildRecord(tuple(parents), message), Move(ref, Built.RECORD)


def close_inbox(rest: Rest) -> Iterator[Step]:
    """Keep the notes that came too late for a process, and that its record now holds, out of the next one."""
    if rest.inbox:
        yield plan.ClearInbox(tuple(note.id for note in rest.inbox))
        said = rows([note.text for note in rest.inbox])
        yield plan.Warn(f"these notes came too late for the process, and stay with its retained turns:{said}")


def find(reader: Reader, tip: str) -> Retained:
    """Return what is known of the turns up to `tip`."""
    record = reader.ref(f"{RETAINED}/{tip}")
    if record in (None, tip):
        return _from_reflog(reader, tip)
    message = next(reader.commits(record)).message
    trailers = turns.parse_trailers(message)
    last = dict(trailers)
    ending = _ENDINGS.get(message.partition("\n")[0])
    return Retained(tip, ending, last.get(SQUASH), last.get(KEPT), turns.parse_usage(last), turns.parse_notes(trailers))


def everything(reader: Reader) -> list[Retained]:
    """Return all that is retained in any worktree, oldest first."""
    tips = (*_only_in_reflog(reader), *(ref.rpartition("/")[2] for ref in reader.refs(RETAINED)))
    return [find(reader, tip) for tip in tips]


def adoptions(reader: Reader) -> list[Move]:
    """Return the moves that give a ref to the turns that gtd 0.1 kept only in a reflog, where they would expire."""
    return [Move(f"{RETAINED}/{tip}", tip) for tip in _only_in_reflog(reader)]


def _only_in_reflog(reader: Reader) -> list[str]:
    # They are adopted all at once, so if the newest has a ref, the others have one or were forgotten.
    if not (newest := reader.ref(HISTORY)) or reader.ref(f"{RETAINED}/{newest}"):
        return []
    tips = dict.fromkeys((*(entry.commit for entry in reversed(reader.reflog(HISTORY))), newest))
    return [tip for tip in tips if not reader.ref(f"{RETAINED}/{tip}")]


def _from_reflog(reader: Reader, tip: str) -> Retained:
    entries = reader.reflog(HISTORY) if reader.ref(HISTORY) else ()
    reason = next((entry.message for entry in entries if entry.commit == tip), "")
    _, squashed, text = reason.replace(" Gtd-", "\nGtd-").partition(SQUASH_REASON)
    if not squashed:
        return Retained(tip)
    return Retained(tip, "squashed", text.partition("\n")[0], usage=turns.parse_usage(dict(turns.parse_trailers(text))))
