"""What a person says in the middle of a process, and whether an agent has heard it."""

import hashlib
from collections.abc import Iterator, Sequence

from gtd.core.rest import Rest
from gtd.core.values import Note, Turn


def everything(rest: Rest) -> tuple[Note, ...]:
    """Return the notes of the process, oldest first."""
    return (*_recorded(rest.process.turns), *unrecorded(rest))


def unrecorded(rest: Rest) -> tuple[Note, ...]:
    """Return the notes that the next landing is to record."""
    if not (text := rest.written_note):
        return _in_inbox(rest)
    name = hashlib.sha256(f"{rest.head.tip} {text}".encode()).hexdigest()[:12]
    return (*_in_inbox(rest), Note(name, text))


def unheard(rest: Rest) -> tuple[Note, ...]:
    """Return the notes that no agent who could act on them has been shown."""
    return (*unheard_after(rest, rest.process.turns), *_in_inbox(rest))


def unheard_after(rest: Rest, turns: Sequence[Turn]) -> Iterator[Note]:
    """Yield the notes that these turns record and had not acted on by their end."""
    return (note for note in _recorded(turns[_last_listener(rest, turns) :]) if not note.heard)


def answer_gate(rest: Rest) -> bool:
    """Whether a note stands for the person's move: a comment at a review, or the reply to a blocked agent."""
    if "helpGate" in rest.state.flags:
        return bool(unrecorded(rest))
    if not rest.state.is_review:
        return False
    # Once only, or a workflow in which no agent follows the review would go round for ever.
    turns = rest.process.turns
    left = max((at + 1 for at, turn in enumerate(turns) if turn.source == rest.state.name), default=0)
    return not set(unheard(rest)) <= set(_recorded(turns[:left]))


def for_prompt(rest: Rest) -> str:
    """Return what follows a prompt, so that the prompts of any workflow carry the notes."""
    if not (notes := everything(rest)):
        return ""
    turns = rest.process.turns
    new = {*unheard(rest), *unrecorded(rest), *_recorded(turns[_last_listener(rest, turns) + 1 :])}
    rows = "".join(f"\n- {'New: ' * (note in new)}{note.text.replace(chr(10), chr(10) + '  ')}" for note in notes)
    return f"\nThe person has since added these notes, which win over their sketch and the plan:\n{rows}\n"


def _in_inbox(rest: Rest) -> tuple[Note, ...]:
    if not rest.under_way or not rest.inbox:
        return ()
    # A script that was killed may have recorded a note and not yet deleted it.
    known = {note.id for note in _recorded(rest.process.turns)}
    return tuple(note for note in rest.inbox if note.id not in known)


def _recorded(turns: Sequence[Turn]) -> Iterator[Note]:
    return (note for turn in turns for note in turn.notes)


def _last_listener(rest: Rest, turns: Sequence[Turn]) -> int:
    return next((at for at in reversed(range(len(turns))) if _listens(rest, turns[at])), 0)


def _listens(rest: Rest, turn: Turn) -> bool:
    is_prompt = rest.kind_of(turn.source) == "prompt" and turn is not rest.process.entry
    return is_prompt and not rest.has_flag(turn.source, "ignoresNotes")
