"""A reviewer's comments in a review: those that a program adds, and those typed anywhere in it."""

import difflib
import re
from collections.abc import Iterator

from gtd.errors import UsageError
from gtd.steering import Comment, review
from gtd.steering.document import LINE_END
from gtd.steering.wording import same_words
from gtd.steering.writing import fenced, spelled_path

_ADDED = re.compile(
    r"(?ms)^\*\*Comment\*\*(?: on (?P<place>[^\n]+))?:\n\n(?P<fence>`{3,})text\n(?P<text>.*?)\n(?P=fence)$"
)


def with_comment(text: str, comment: Comment) -> str:
    """Return a review with a comment at its end."""
    if not comment.text.strip():
        raise UsageError("the comment is empty")
    return f"{text.rstrip()}\n\n**Comment**{place_of(comment)}:\n\n{fenced(comment.text.lstrip(chr(10)))}\n"


def place_of(comment: Comment) -> str:
    """Return the words that say what a comment is about, with a space before them if there are any."""
    lines = "-".join(map(str, dict.fromkeys(filter(None, (comment.line, comment.last_line)))))
    return f" on {spelled_path(comment.path, lines)}" if comment.path else ""


def comments_between(shown: str, left: str) -> Iterator[Comment]:
    """Yield what a person wrote into a review, each piece with the pointer that it stands at."""
    left = LINE_END.sub("\n", left)
    added = [found for found in _ADDED.finditer(left) if found[0] not in shown]
    for found in added:
        left = left.replace(found[0], "", 1)
    yield from _typed(shown, left)
    for found in added:
        path, line = review.parse_place(found["place"] or "") or (None, None)
        last = re.search(r"#\d+-(\d{1,9})$", found["place"] or "")
        yield Comment(found["text"], path, line, int(last[1]) if last else None)


def _typed(shown: str, left: str) -> Iterator[Comment]:
    if not review.reworded(shown, left):
        return
    old, new = (LINE_END.split(review.tick(text, ticked=False)) for text in (shown, left))
    pointers = review.parse(left).pointers
    for kind, old_start, old_stop, start, stop in difflib.SequenceMatcher(None, old, new).get_opcodes():
        was, now = "\n".join(old[old_start:old_stop]).strip(), "\n".join(new[start:stop]).strip()
        if kind == "equal" or same_words(was, now):
            continue
        words = now.removeprefix(was).strip() or f"You deleted: {was}"
        at = next((pointer for pointer in pointers if pointer.line <= start + 1 <= pointer.box.last_line), None)
        yield Comment(words, at.path, at.target_line) if at else Comment(words)
