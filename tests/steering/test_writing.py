"""What gtd and programs write into steering files stays text, and reads back as it went in."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gtd.steering import Comment, guide, plan, qa, review
from gtd.steering.comments import comments_between

GUIDE = "# Review: x\n\n<!-- base: y -->\n\n## Work\n\n- [ ] ./a.py#3 — first\n- [ ] `./b c.py` — second\n"
ASKED = "## Open Questions\n\n### One?\n\n- [ ] Yes (recommended)\n- [ ] _your answer_\n\n### Two?\n\n- [ ] No\n"
PIECES = [
    "- [x] ./evil",
    "[x] so",
    "## Open Questions",
    "### Three?",
    "```",
    "~~~",
    "<!--",
    "---",
    "===",
    "> é",
    "",
    "  ",
]
lines = st.lists(st.sampled_from([*PIECES, "**Comment**:", "words"]), max_size=6).map(
    lambda rest: "\n".join(["Say", *rest, "so"])
)
paths = st.text("ab `#1*_[]-é/\\", min_size=1).filter(lambda path: path == path.strip())


@given(lines, paths)
def test_a_comment_adds_no_box_and_reads_back(text, path):
    commented = review.comment(GUIDE, text, path, 4, 9)
    assert (len(review.parse(commented).pointers), review.parse(commented).findings) == (2, ())
    assert list(comments_between(GUIDE, commented)) == [Comment(text, path, 4, 9)]


@given(lines, st.lists(paths, max_size=3, unique=True))
def test_completing_a_guide_points_at_every_file_once_and_can_be_repeated(text, names):
    parts = [("t.py", text)], [Comment(text)], text, [(name, text) for name in names]
    completed = guide.completed(GUIDE, *parts)
    parsed = review.parse(completed)
    assert ([pointer.path for pointer in parsed.pointers], parsed.findings) == (["t.py", "a.py", "b c.py", *names], ())
    assert guide.completed(completed, *parts) == completed


@given(lines)
def test_an_answer_keeps_its_lines_and_asks_nothing_new(text):
    answered = qa.answer(ASKED, "One?", text, keep_lines=True)
    parsed = qa.parse(answered)
    assert [(question.answered, len(question.options)) for question in parsed.questions] == [(True, 2), (False, 1)]
    assert parsed.findings == ()
    assert qa.answer_text(answered, parsed.questions[0].options[1]) == text.replace("\n  ", "\n")


def test_an_option_is_chosen_without_its_recommendation():
    assert "- [x] Yes (recommended)" in qa.answer(ASKED, "One?", "yes")


@pytest.mark.parametrize(
    ("left", "comments"),
    [
        (GUIDE.replace("[ ]", "[x]").replace("\n", "\r\n"), []),
        (GUIDE.replace("[ ]", "[x]").replace("first", "first Why?"), [Comment("Why?", "a.py", 3)]),
        (GUIDE.replace("second\n", "second\n  Rename it.\n"), [Comment("Rename it.", "b c.py")]),
        (f"{GUIDE}\nAnd the docs.\n", [Comment("And the docs.")]),
    ],
)
def test_typed_comments_are_found_with_their_place(left, comments):
    assert list(comments_between(GUIDE, left)) == comments


@pytest.mark.parametrize("heading", ["## Package: a", "## package 1: a", "## **Package:** a", "## 1. Package: a"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_plan_is_cut_at_its_packages(heading, newline):
    text = (
        f"\ufeff# Plan\n\n## Goal\n\nAll.\n\n{heading}\n\n```\n## Package: no\n```\n\n## Criteria\n\n"
        "## Package: b\n\n## Answered Questions\n\nRed.\n"
    )
    first, second = plan.packages(text.replace("\n", newline))
    shared = "# Plan\n\n## Goal\n\nAll.\n\n## Answered Questions\n\nRed.\n\n"
    assert first == ("01-a.md", f"{shared}{heading}\n\n```\n## Package: no\n```\n\n## Criteria")
    assert second == ("02-b.md", f"{shared}## Package: b")


def test_a_plan_without_packages_is_not_cut():
    assert plan.packages("# Plan\n\n## Packages\n\n### Package: deep\n") == []
