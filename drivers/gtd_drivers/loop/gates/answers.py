"""Matching a person's answers to a gate's questions, whether typed at the gate or given in advance in a file."""

import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import gtd
from gtd_drivers.events import Answer

Strategy = Literal["cancel", "first_option"]
MIN_SECRET_LENGTH = 4


class Answers(NamedTuple):
    """Answers by question heading, secret variables for children, and what to do about any other question."""

    questions: Mapping[str, str] = {}
    secrets: Mapping[str, str] = {}
    strategy: Strategy = "cancel"

    @classmethod
    def load(cls, path: Path | str) -> "Answers":
        """Read an answers file; an error names the file and the cause, but never a secret's value."""
        try:
            # Numbers stay as they were typed, since an answer such as 3.10 is text.
            return _parse(
                json.loads(Path(path).read_bytes(), object_pairs_hook=_unique, parse_int=str, parse_float=str)
            )
        except OSError as error:
            raise gtd.UsageError(f"cannot read the answers file {path}: {error.strerror}") from error
        except json.JSONDecodeError as error:
            raise gtd.UsageError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from error
        except UnicodeError as error:
            raise gtd.UsageError(f"{path} is not UTF-8 text", "Save the file as UTF-8.") from error
        except (ValueError, RecursionError) as error:
            raise gtd.UsageError(f"{path}: {error}") from error

    def to(self, questions: Sequence[gtd.GateQuestion]) -> tuple[Answer, ...]:
        """Return an answer to every question that has none, or no answer at all if one has to wait for a person."""
        prepared = {_gist(heading): answer for heading, answer in self.questions.items()}
        given = []
        for question in questions:
            if question.answer is None:
                fallback = question.options[0].text if question.options and self.strategy == "first_option" else None
                if not (answer := self.questions.get(question.title) or prepared.get(_gist(question.title), fallback)):
                    return ()
                given.append(Answer(question.title, answer))
        return tuple(given)


def find_questions(questions: Sequence[gtd.GateQuestion], title: str) -> list[gtd.GateQuestion]:
    """Return the questions with this title, or else those with the same gist."""
    exact = [question for question in questions if question.title == title]
    if found := exact or [question for question in questions if _gist(question.title) == _gist(title)]:
        return found
    titles = gtd.rows([question.title for question in questions])
    raise gtd.UsageError(f"there is no open question {title!r}", f"The questions are:{titles}" if titles else None)


def parse_answers(questions: Sequence[gtd.GateQuestion], assignments: Sequence[str]) -> dict[str, str]:
    """Return the answers given as `TITLE=TEXT`, where both sides may hold a `=` of their own."""
    gists = {_gist(question.title) for question in questions}
    answers: dict[str, str] = {}
    for assignment in assignments:
        cuts = [found.start() for found in re.finditer("=", assignment)]
        if not cuts:
            raise gtd.UsageError(f"an answer is given as TITLE=TEXT, not as {assignment!r}")
        cut = max((at for at in cuts if _gist(assignment[:at]) in gists), default=cuts[0])
        title = find_questions(questions, assignment[:cut])[0].title
        if title in answers:
            raise gtd.UsageError(f"{title!r} is answered twice")
        answers[title] = assignment[cut + 1 :]
    return answers


def _gist(title: str) -> str:
    """Return a title without its letter case, emphasis, spacing and last mark."""
    words = re.sub(r"[*_`]|^\s*#+", "", unicodedata.normalize("NFKC", title)).casefold().split()
    return " ".join(words).rstrip("?.: ")


def _parse(document: object) -> Answers:
    top = _table(document, "the file", keys=("questions", "secrets", "defaults"))
    strategy = _table(top.get("defaults"), "defaults", keys=("strategy",)).get("strategy", "cancel")
    chosen: Strategy
    for chosen in get_args(Strategy):
        if str(strategy).strip().lower() == chosen:
            return Answers(_texts(top.get("questions"), "questions"), _secrets(top.get("secrets")), chosen)
    raise ValueError(f"defaults.strategy must be {' or '.join(get_args(Strategy))}, not {strategy!r}")


def _secrets(value: object) -> dict[str, str]:
    secrets = _texts(value, "secrets")
    for name, secret in secrets.items():
        if not (name.isascii() and name.isidentifier()) or "\0" in secret:
            raise ValueError(f"secrets: {name!r} cannot be an environment variable")
        if len(secret.strip()) < MIN_SECRET_LENGTH:
            raise ValueError(f"secrets: {name} is too short to be told from other text; export it instead")
    return secrets


def _texts(value: object, where: str) -> dict[str, str]:
    texts = {}
    for key, text in _table(value, where).items():
        if not (isinstance(text, str) and text.strip()):
            raise ValueError(f"{where}: {key!r} needs some text in quotes as its value")
        text.encode()  # JSON can spell half a character, which no file or variable can hold.
        texts[key] = text
    return texts


def _table(value: object, where: str, keys: tuple[str, ...] = ()) -> Mapping[str, object]:
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise ValueError(f"{where} must be a JSON object")
    if unknown := [key for key in value if keys and key not in keys]:
        raise ValueError(f"unknown key {unknown[0]!r} in {where}; the keys are {', '.join(keys)}")
    return value


def _unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
    table: dict[str, object] = {}
    for key, value in pairs:
        if table.setdefault(key, value) != value:
            raise ValueError(f"{key!r} is given twice")
    return table
