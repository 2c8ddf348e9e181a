"""The parts of a review that gtd writes itself, around whatever an agent wrote."""

from collections.abc import Iterable, Sequence

from gtd.steering import Comment, review
from gtd.steering.document import LINE_END
from gtd.steering.writing import fenced, one_line, place_of, shown_path, spelled_path

EVIDENCE = "Evidence from gtd"
COMMENTS = "Your comments"

Entry = tuple[str, str]
"""A path, and what to say about it."""


def empty(tip: str, base: str) -> str:
    """Return a review that has only its header."""
    return f"# Review: {tip[:7]}\n\n<!-- base: {base} -->\n"


def completed(
    text: str, findings: Sequence[Entry], comments: Sequence[Comment], replies: str, files: Sequence[Entry]
) -> str:
    """Return a review that opens with the findings and the comments, and points at every one of the files."""
    parsed, lines = review.parse(text), LINE_END.split(text)
    head = lines[: parsed.chunks[0].line - 1] if parsed.chunks else lines
    # Ours are written afresh, so that no agent can alter them.
    ours = [chunk for chunk in parsed.chunks if chunk.title in (EVIDENCE, COMMENTS)]
    dropped = {number for chunk in ours for number in range(chunk.line, chunk.last_line + 1)}
    body = "\n".join(line for number, line in enumerate(lines, 1) if number > len(head) and number not in dropped)
    pointed = {pointer.path for pointer in parsed.pointers if pointer.line not in dropped}
    missing = [(path, note) for path, note in files if shown_path(path) not in pointed]
    parts = (
        "\n".join(head),
        _chunk(EVIDENCE, map(_pointer, findings)),
        _chunk(COMMENTS, _conversation(comments, replies), gap="\n\n"),
        body,
        _chunk("Also changed" if pointed else "Changed files", map(_pointer, missing)),
    )
    return "\n\n".join(part.strip("\n") for part in parts if part.strip()) + "\n"


def _conversation(comments: Sequence[Comment], replies: str) -> Iterable[str]:
    yield from (f"You wrote{place_of(comment)}:\n\n{fenced(comment.text)}" for comment in comments)
    if comments:
        yield f"The agent replies:\n\n{fenced(replies)}" if replies else "The agent wrote no reply."


def _pointer(entry: Entry) -> str:
    path, note = entry
    return f"- [ ] {spelled_path(path)} — {one_line(note)}"


def _chunk(title: str, rows: Iterable[str], gap: str = "\n") -> str:
    body = gap.join(rows)
    return body and f"## {title}\n\n{body}"
