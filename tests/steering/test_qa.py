import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from gtd import UsageError
from gtd.steering import check, qa

CLEAN = """\
# Requirements

## Open Questions

### Which store?

- [x] SQLite, which
  needs no server
- [ ] Postgres
- [ ] _your answer_

### Which port?

- [ ] 80
- [ ] _your answer_

## Answered Questions

### Which language?

Python.
"""


def states(text):
    return [(question.title, question.answered) for question in qa.parse(text).questions]


def titles(text):
    return [question.title for question in qa.unanswered(text)]


def lines(text):
    return [finding.line for finding in check("qa", text)]


def asking(body):
    return f"## Open Questions\n### Q\n{body}\n"


def test_questions_come_with_their_lines_and_wrapped_options():
    store, port = qa.parse(CLEAN).questions
    assert (store.title, store.line, store.last_line) == ("Which store?", 5, 10)
    assert [(option.text, option.line, option.last_line) for option in store.options] == [
        ("SQLite, which needs no server", 7, 8),
        ("Postgres", 9, 9),
        ("_your answer_", 10, 10),
    ]
    assert qa.unanswered(CLEAN) == [port]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("# Requirements\n\n", "\ufeff"),
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", "  \n"),
        ("\n\n", "\n"),
        ("\n", "\n\n"),
        (" ", "\xa0"),
        ("- [x]", "* [X]"),
        ("- [", "+ ["),
        ("- [", "1. ["),
        ("- [", "7) ["),
        ("- [", "-\t["),
        ("- [", "\t- ["),
        ("- [", "    - ["),
        ("- [", "> - ["),
        ("- [ ]", "  - [ ]"),
        ("[x]", r"\[x\]"),
        ("_your answer_", "*your answer*"),
        ("### ", "#### "),
        ("### ", "    ### "),
        ("### ", "###\t"),
        ("?\n", "? ###\n"),
        ("## Open Questions", "## open questions:"),
        ("## Open Questions", "## OPEN  QUESTION ##"),
        ("## Open Questions", "## **Open Questions**"),
        ("## Open Questions", "**Open Questions:**"),
        ("## Open Questions", "## 3. ❓ Open product questions (2)"),
        ("## Open Questions", "# Open Questions"),
        ("## Open Questions", "Open Questions\n---"),
        ("## Answered Questions", "Answered Questions\n---"),
        ("## Answered Questions", "### Answered Questions\n## Notes"),
        ("### Which port?", "## Notes\n### No question\n## Open Questions\n### Which port?"),
        ("### Which port?", "```sh\n# a comment\n## Answered Questions\n### No?\n- [x] no\n```\n### Which port?"),
        ("### Which port?", "~~~~\n~~~\n### No?\n~~~~\n### Which port?"),
        ("### Which port?", "<!--\n### An example?\n- [x] no\n-->\n### Which port?"),
        ("### Which port?", "<details>\n### Which port?"),
        ("### Which port?", "A remark above a rule.\n---\n### Which port?"),
        ("### Which port?", "#42 is related.\n\f\n### Which port?"),
    ],
)
def test_a_file_as_people_type_it_reads_like_the_clean_one(old, new):
    text = CLEAN.replace(old, new)
    assert states(text) == [("Which store?", True), ("Which port?", False)]
    assert not check("qa", text)


@pytest.mark.parametrize(
    "body",
    [
        "",
        "Use Redis.",
        "- [x] a\n- [x] b",
        "- [x] a\n  - [x] b",
        "- [x] _your answer_",
        "- [x] **Your answer:**",
        "- [x] \\_your\n  answer\\_",
        "- [x] _your answer_ <!-- type here -->",
        "- [x] __",
        "- [x]",
        "- [ ] Redis, typed but not ticked",
        "- [ ] a\n  ```\n  - [x] b\n  ```",
        "- [ ] a\n<!-- - [x] b -->",
        "- [x](https://example.invalid)",
    ],
)
def test_a_question_in_doubt_stays_open(body):
    assert titles(asking(body)) == ["Q"]
    assert not check("qa", asking(body))


@pytest.mark.parametrize(
    "body", ["- [x] _your answer_: Redis", "- [x] _your answer_\n  Redis", "- [x] _Redis_", "- [x] 👍", "- [x] 0"]
)
def test_a_filled_slot_answers(body):
    assert titles(asking(f"- [ ] a\n{body}")) == []


@pytest.mark.parametrize(
    "miss", ["-[x] b", "- [ x] b", "- [x ] b", "- [] b", "- [x]b", "[x] b", "• [x] b", "- [✔️] b", "- [-] b", "1.[x] b"]
)
@pytest.mark.parametrize("other", ["- [ ] a", "- [x] a"])
def test_a_near_miss_is_a_finding_and_keeps_its_question_open(miss, other):
    text = asking(f"{other}\n{miss}")
    assert lines(text) == [4]
    assert titles(text) == ["Q"]


@pytest.mark.parametrize("opener", ["```", "~~~py", "<!-- todo", "- item\n  ```"])
def test_what_is_never_closed_hides_no_question(opener):
    text = f"Intro\n\n{opener}\n{asking('- [ ] a')}"
    assert titles(text) == ["Q"]
    assert lines(text) == [3 + opener.count("\n")]


@pytest.mark.parametrize(
    ("text", "line", "still_open"),
    [
        ("## Open Questions\n\n###\n", 3, [""]),
        ("## Answered Questions\n### ###\n", 2, []),
        ("##Open Questions\n### Q\n", 1, ["Q"]),
        ("## Open Questions\n###Q\n", 2, ["Q"]),
        ("## Open Questions\n**Q**\n- [ ] a\n", 3, ["Open Questions"]),
        ("## Opne Questions\n### Q\n- [ ] a\n- [ ] _your answer_\n", 4, []),
    ],
)
def test_a_misplaced_question_is_a_finding(text, line, still_open):
    assert lines(text) == [line]
    assert titles(text) == still_open


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Plain prose.",
        "## Open Questions\n\nNone.\n\n## Concerns\n### One\n- [ ] a criterion\n-[x] another\n",
        "Open Questions\n---\n\nConcerns\n---\n### One\n",
    ],
)
def test_a_file_without_questions_is_valid(text):
    assert not check("qa", text)
    assert states(text) == []


@pytest.mark.parametrize(
    ("title", "answer", "changes"),
    [
        ("Which port?", "80", {"- [ ] 80": "- [x] 80"}),
        ("which  PORT?", "8080", {"80\n- [ ] _your answer_": "80\n- [x] 8080"}),
        ("Which store?", "postgres", {"[x] SQLite": "[ ] SQLite", "[ ] Postgres": "[x] Postgres"}),
        ("Which store?", "SQLite, which needs no server", {}),
        ("Which port?", "a\n### b\n```", {"80\n- [ ] _your answer_": "80\n- [x] a ### b ```"}),
    ],
)
@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_answering_changes_nothing_but_the_answer(title, answer, changes, save):
    expected = CLEAN
    for old, new in changes.items():
        expected = expected.replace(old, new)
    assert qa.answer(save(CLEAN), title, answer) == save(expected)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("- [x] a\n  b\n\nProse", "- [ ] a\n  b\n- [x] new\n\nProse"),
        ("Prose", "Prose\n\n- [x] new"),
        ("-[x] new", "- [x] new"),
        ("- [ ] New\n- [ ] new", "- [ ] New\n- [x] new"),
        ("* [ ] *your\n  answer*\n* [ ] a", "* [x] new\n* [ ] a"),
    ],
)
def test_any_question_can_be_answered(before, after):
    assert qa.answer(asking(before), "Q", "new") == asking(after)
    assert qa.answer(asking(before).rstrip(), "Q", "new") == asking(after).rstrip()


def test_options_that_differ_by_a_sign_are_told_apart():
    assert qa.answer(asking("- [ ] C\n- [ ] C#\n- [ ] C++"), "Q", "c#") == asking("- [ ] C\n- [x] C#\n- [ ] C++")


def test_questions_of_one_title_are_answered_in_turn():
    text = asking("- [ ] a") * 2
    assert titles(qa.answer(qa.answer(text, "Q", "a"), "Q", "a")) == []


@pytest.mark.parametrize(("title", "answer"), [("Which language?", "C"), ("Which port?", " \n"), ("Which port?", "_")])
def test_what_answers_no_open_question_is_refused(title, answer):
    with pytest.raises(UsageError, match=title):
        qa.answer(CLEAN, title, answer)


MARKUP = st.sampled_from(["\n", "\r", " ", "### ", "## ", "- [x] ", "- [ ] ", "```", "<!--", "-->", "---", "\\", "a"])


@given(st.lists(MARKUP | st.text(max_size=2), max_size=10).map("".join))
def test_an_answer_stays_text_whatever_it_holds(answer):
    assume(any(character.isalnum() for character in answer))
    text = qa.answer(CLEAN, "Which port?", answer)
    assert states(text) == [("Which store?", True), ("Which port?", True)]
    assert not check("qa", text)
    assert text.count("\n") == CLEAN.count("\n")


@given(st.lists(MARKUP, max_size=25).map("".join))
def test_answering_settles_a_question_of_any_shape(body):
    text = asking(body)
    assert qa.parse(qa.answer(text, "Q", "zebra")).questions[0].answered
