"""Finding the question that a person means by a title as they typed it."""

import re
import unicodedata
from collections.abc import Sequence

import gtd


def gist(title: str) -> str:
    """Return a title without its letter case, emphasis, spacing and last mark."""
    words = re.sub(r"[*_`]|^\s*#+", "", unicodedata.normalize("NFKC", title)).casefold().split()
    return " ".join(words).rstrip("?.: ")


def find_questions(questions: Sequence[gtd.Question], title: str) -> list[gtd.Question]:
    """Return the questions with this title, or else those with the same gist."""
    exact = [question for question in questions if question.title == title]
    if found := exact or [question for question in questions if gist(question.title) == gist(title)]:
        return found
    titles = gtd.rows([question.title for question in questions])
    raise gtd.UsageError(f"there is no open question {title!r}", f"The questions are:{titles}" if titles else None)


def parse_answers(questions: Sequence[gtd.Question], assignments: Sequence[str]) -> dict[str, str]:
    """Return the answers given as `TITLE=TEXT`, where both sides may hold a `=` of their own."""
    gists = {gist(question.title) for question in questions}
    answers: dict[str, str] = {}
    for assignment in assignments:
        cuts = [found.start() for found in re.finditer("=", assignment)]
        if not cuts:
            raise gtd.UsageError(f"an answer is given as TITLE=TEXT, not as {assignment!r}")
        cut = max((at for at in cuts if gist(assignment[:at]) in gists), default=cuts[0])
        title = find_questions(questions, assignment[:cut])[0].title
        if title in answers:
            raise gtd.UsageError(f"{title!r} is answered twice")
        answers[title] = assignment[cut + 1 :]
    return answers
