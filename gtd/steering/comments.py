"""Finding a reviewer's comments in a review: those that `review.comment` added, and those typed anywhere in it."""

import difflib
import re
from collections.abc import Iterator

from gtd.steering import Comment, review
from gtd.steering.document import LINE_END
from gtd.steering.wording import same_words

_ADDED = re.compile(
    r"(?ms)^\*\*Comment\*\*(?: on (?P<place>[^\n]+))?:\n\n(?P<fence>`{3,})text\n(?P<text>.*?)\n(?P=fence)$"
)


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
