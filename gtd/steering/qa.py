"""The `qa` format: questions under `## Open Questions`, each answered by ticking one of its options."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from gtd.errors import UsageError
from gtd.steering import Finding
from gtd.steering.document import LINE_END, Box, Heading, Section, read
from gtd.steering.wording import same_words
from gtd.steering.writing import fenced, one_line, with_ticks
from gtd.text import unfenced

__all__ = [
    "Option",
    "Question",
    "Questionnaire",
    "answer",
    "answer_text",
    "is_slot",
    "parse",
    "plain_text",
    "unanswered",
    "untick",
]

Option = Box
_Part = Literal["open", "answered", "other"]

_PART_TITLE = re.compile(r"(open|unanswered|answered) (?:\w+ )?questions?\b")
_BOLD_TITLE = re.compile(
    r"(?<![^\r\n\ufeff])[*_]{2}((?:open|answered) questions):?[*_]{2}[: \t]*(?![^\r\n])", re.IGNORECASE
)
_COMMENT = re.compile(r"(?<!\\)<!--.*?(?:-->|$)")
_RECOMMENDED = re.compile(r" *[*_]*\(recommended\)[*_]*", re.IGNORECASE)
_NOTHING = r"[-\s\ufeff\u200b*_\\`:.…<>()\[\]]*+"
_SLOT = re.compile(rf"{_NOTHING}(?:your\s+answer{_NOTHING})?", re.IGNORECASE)


class Question(NamedTuple):
    """A question on the lines from `line` to `last_line`, counted from 1."""

    title: str
    line: int
    last_line: int
    options: tuple[Option, ...]

    @property
    def answered(self) -> bool:
        """Whether exactly one option is ticked beyond doubt, and that one says something."""
        ticked = [option for option in self.options if option.ticked]
        return len(ticked) == 1 and not is_slot(ticked[0].text) and not any(box.mistyped for box in self.options)


class Questionnaire(NamedTuple):
    """The questions that have not been moved to `## Answered Questions`, and what there is to mend."""

    questions: tuple[Question, ...]
    findings: tuple[Finding, ...]


def is_slot(text: str) -> bool:
    """Return whether an option's text is `_your answer_`, or nothing: a place for an answer, but not one."""
    return bool(_SLOT.fullmatch(_COMMENT.sub("", text)))


@lru_cache(maxsize=2)
def parse(text: str) -> Questionnaire:
    """Read a qa file; any text can be read."""
    document = read(_BOLD_TITLE.sub(r"## \1", text))
    questions: list[Question] = []
    findings = list(document.findings)
    for (heading, boxes, last_line), part, opens_part in _parts(document.sections):
        if part != "other" and not heading.title:
            findings.append(Finding(heading.line, "empty heading: write the question after the `###`, or delete it"))
        if part == "open" and (boxes or not opens_part):
            questions.append(Question(heading.title, heading.line, last_line, boxes))
            findings += [finding for box in boxes for finding in box.findings]
            if opens_part:
                findings.append(Finding(boxes[0].line, "these options need their question, as a `###` above them"))
        elif part == "other":
            slots = (box for box in boxes if "answer" in box.text and is_slot(box.text))
            findings += [Finding(box.line, "this question is not a `###` under `## Open Questions`") for box in slots]
    return Questionnaire(tuple(questions), tuple(sorted(findings)))


def unanswered(text: str) -> Sequence[Question]:
    """Return the open questions that still wait for a person."""
    return [question for question in parse(text).questions if not question.answered]


def answer(text: str, title: str, answer: str, *, keep_lines: bool = False) -> str:
    """Return the file with the question answered: by the option that says the same, else in the free-text slot."""
    titled = [question for question in parse(text).questions if _alike(question.title, title)]
    if not titled:
        raise UsageError(f"there is no open question {title!r}")
    question = min(titled, key=lambda question: (question.answered, question.title != title))
    words = one_line(answer)
    if is_slot(words):
        raise UsageError(f"the answer to {title!r} is empty")
    offered = (option for option in question.options if not is_slot(option.text))
    alike = [option for option in offered if _alike(option.text, answer) or _alike(plain_text(option), answer)]
    chosen = min(alike, key=lambda option: option.text != words, default=None)
    slot = None if chosen else next((option for option in question.options if is_slot(option.text)), None)

    lines = with_ticks(text, {option: option in (chosen, slot) for option in question.options})
    newline = found[0] if (found := LINE_END.search(text)) else "\n"
    if keep_lines:
        indent = " " * (slot.columns[0] if slot else 2)
        first, _, more = LINE_END.sub("\n", answer.strip()).partition("\n")
        block = fenced(more) if _is_markup(more) else more
        words = newline.join([one_line(first), *(line.strip() and indent + line for line in block.split("\n") if more)])
    if slot:
        lead = lines[slot.line - 1].partition("[x]")[0]
        lines[slot.line - 1 : slot.last_line] = [f"{lead}[x] {words}{_line_end(lines[slot.last_line - 1])}"]
    elif not chosen:
        last = (question.options[-1] if question.options else question).last_line - 1
        gap = newline if question.options else newline * 2
        lines[last] = lines[last].rstrip("\r\n") + f"{gap}- [x] {words}{_line_end(lines[last])}"
    return "".join(lines)


def plain_text(option: Option) -> str:
    """Return what an option says, without the mark of a recommendation."""
    return _RECOMMENDED.sub("", option.text).strip()


def answer_text(text: str, option: Option) -> str:
    """Return what an option says, with its line breaks."""
    first, *more = LINE_END.split(text)[option.line - 1 : option.last_line]
    rest = unfenced(textwrap.dedent("\n".join(more))).rstrip()
    return _RECOMMENDED.sub("", f"{first[option.columns[1] :]}\n{rest}").strip()


def untick(text: str, *earlier: str) -> str:
    """Return the file with only those ticks that one of the earlier texts has too, at the same question and option."""
    known = {(title, option.text) for version in earlier for title, option in _ticked(version)}
    new = (option for title, option in _ticked(text) if (title, option.text) not in known)
    return "".join(with_ticks(text, dict.fromkeys(new, False)))


def _ticked(text: str) -> list[tuple[str, Option]]:
    return [(asked.title, option) for asked in parse(text).questions for option in asked.options if option.ticked]


def _is_markup(text: str) -> bool:
    """Whether some line of a text would start a heading, a box, a fence or a comment."""
    starts = r"(?im)^[\W\d]*(?:#|```|~~~|\[|[-=]+\s*$|(?:open|answered) questions)|<!--|\0"
    return bool(re.search(starts, text))


def _parts(sections: Sequence[Section]) -> Iterator[tuple[Section, _Part, bool]]:
    """Yield each section with the part of the file that it lies in, and whether its heading opens that part."""
    within: list[tuple[Heading, _Part]] = []
    for section in sections:
        heading, opened = section.heading, _part_opened_by(section.heading)
        # Among `#` headings, text above `---` is more likely meant as text above a rule, and must hide no question.
        doubtful = heading.underlined and not opened and bool(within) and not within[-1][0].underlined
        while within and heading.level <= within[-1][0].level and not doubtful:
            within.pop()
        if opened:
            within.append((heading, opened))
        yield section, within[-1][1] if within else "other", bool(opened) or doubtful


def _part_opened_by(heading: Heading) -> _Part | None:
    words = " ".join(re.findall(r"[^\W\d_]+", heading.title)).casefold()
    # At other levels, a longer title such as "Open questions of style?" is a question or the name of the file.
    found = _PART_TITLE.match(words) if heading.level == 2 else _PART_TITLE.fullmatch(words)
    if not found or (heading.level > 2 and heading.title.endswith("?")):
        return None
    return "answered" if found[1] == "answered" else "open"


def _alike(one: str, other: str) -> bool:
    return same_words(one.casefold(), other.casefold())


def _line_end(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]
