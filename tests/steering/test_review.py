import pytest
from hypothesis import given
from hypothesis import strategies as st

from gtd.steering import check, review

HEADER = "# Review: 1a2b3c4\n\n<!-- base: 5d6e7f8 -->\n\n"
CLEAN = f"""{HEADER}\
## Parser

- [x] ./src/read-file.py#12 — reads the whole
  file at once
- [ ] ./src/b.py

### Details

- [ ] a task, and no pointer

## Tests

- [ ] ./tests/test_a.py#3 - covers it
"""


def summary(text):
    return [
        (chunk.title, [(pointer.path, pointer.target_line, pointer.ticked) for pointer in chunk.pointers])
        for chunk in review.parse(text).chunks
    ]


def lines(text):
    return [finding.line for finding in check("review", text)]


def listing(body):
    return f"{HEADER}## Chunk\n{body}\n"


def test_chunks_hold_their_pointers():
    assert summary(CLEAN) == [
        ("Parser", [("src/read-file.py", 12, True), ("src/b.py", None, False)]),
        ("Tests", [("tests/test_a.py", 3, False)]),
    ]
    assert [(chunk.line, chunk.last_line) for chunk in review.parse(CLEAN).chunks] == [(5, 13), (15, 17)]
    assert [(pointer.path, pointer.line) for pointer in review.unticked(CLEAN)] == [
        ("src/b.py", 9),
        ("tests/test_a.py", 17),
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("# Review", "\ufeff# Review"),
        ("# Review", "\n\n# review"),
        ("# Review: 1a2b3c4", "Review: 1a2b3c4\n==="),
        ("\n", "\r\n"),
        ("\n", " \t\n"),
        (" ", "\xa0"),
        ("- [x]", "* [X]"),
        ("- [", "+ ["),
        ("- [", "1. ["),
        ("- [", "\t- ["),
        ("- [ ]", "  - [ ]"),
        ("] ./", "] "),
        ("] ./", "]\t./"),
        ("#12", "#L12-L20:"),
        ("<!-- base: 5d6e7f8 -->", "See <!--base:5d6e7f8--> here."),
        ("## Tests", "## Tests ##"),
        ("## Tests", "Tests\n---"),
        ("## Tests", "```\n## No chunk\n- [ ] ./no\n```\n## Tests"),
        ("- [ ] ./src/b.py\n\n### Details", "### Details\n- [ ] ./src/b.py"),
    ],
)
def test_a_file_as_people_type_it_reads_like_the_clean_one(old, new):
    text = CLEAN.replace(old, new)
    assert summary(text) == summary(CLEAN)
    assert not check("review", text)


@pytest.mark.parametrize(
    ("pointer", "path", "line"),
    [
        ("./ — nothing changed", ".", None),
        ("Makefile#4", "Makefile", 4),
        ("./a-b.py - c", "a-b.py", None),
        ("./c#/a.cs#2", "c#/a.cs", 2),
        ("./é😀.txt#1", "é😀.txt", 1),
        ("`./a b.py#7` — note", "a b.py", 7),
        ("`./a  b.py`#7", "a  b.py", 7),
        ("`./issue#3`#7", "issue#3", 7),
        ("`` ./a`b` `` — `note`", "a`b`", None),
        ("`./a\xa0b\\_c`", "a\xa0b\\_c", None),
        ("**./a.py#3**", "a.py", 3),
        ("[./a.py#3](../a.py)", "a.py", 3),
        ("./pkg/__init__.py", "pkg/__init__.py", None),
        ("./pkg/**init**.py", "pkg/__init__.py", None),
        (r"./pkg/\_\_init\_\_.py", "pkg/__init__.py", None),
        ("\n  ./wrapped.py#2", "wrapped.py", 2),
    ],
)
def test_a_pointer_names_any_path(pointer, path, line):
    text = listing(f"- [ ] {pointer}")
    assert summary(text) == [("Chunk", [(path, line, False)])]
    assert not check("review", text)


@pytest.mark.parametrize("miss", ["-[x] ./b", "- [ x] ./b", "- [] ./b", "- [x]./b", "[x] ./b", "- [✓] ./b"])
def test_a_near_miss_is_a_finding_and_no_tick(miss):
    text = listing(f"- [x] ./a\n{miss}")
    assert lines(text) == [7]
    assert [pointer.line for pointer in review.unticked(text)] == [7]


@pytest.mark.parametrize(
    "text",
    [
        listing("- [x] ./a\n```\n- [ ] ./b"),
        listing("- [x] ./a\n<!--\n- [ ] ./b"),
        listing("- [x] ./a\n  - [ ] ./b"),
        listing("- [x] ./a\n\n<details>\n- [ ] ./b"),
        listing("- [x] ./a\n# Appendix\n- [ ] ./b"),
        listing("Prose\n2. [ ] ./b"),
        f"{HEADER}- [ ] ./b\n## Chunk\n- [x] ./a",
    ],
)
def test_no_unticked_pointer_is_overlooked(text):
    assert [pointer.path for pointer in review.unticked(text)] == ["b"]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (CLEAN.replace("1a2b3c4", ""), 1, "first line"),
        (f"Hello\n\n{CLEAN}", 1, "first line"),
        (f"```\n```\n{CLEAN}", 1, "first line"),
        (CLEAN.replace("5d6e7f8", ""), 1, "base"),
        (CLEAN.replace("<!-- base: 5d6e7f8 -->", "```\n<!-- base: 5d6e7f8 -->\n```"), 1, "base"),
        (HEADER, 1, "chunk"),
        (listing("- [ ] all good"), 5, "chunk"),
        (listing("- [ ] ./a\n- [ ] README.md — typo"), 7, "`./`"),
    ],
)
def test_each_fault_is_one_finding_on_its_line(text, line, words):
    (finding,) = check("review", text)
    assert finding.line == line
    assert words in finding.message


@given(st.text(st.characters(exclude_characters="\r\n#", exclude_categories=["Cs"]), min_size=1))
def test_backticks_carry_any_path(path):
    ticks = "`" * (path.count("`") + 1)
    (pointer,) = review.unticked(listing(f"- [ ] {ticks} ./{path} {ticks} — note"))
    assert pointer.path == path


def test_a_pointer_pasted_with_its_terminal_colours_is_a_finding():
    text = "# Review: a\n<!-- base: b -->\n\n## C\n\n- [x] ./a\n\n\x1b[31m- [ ] ./b\x1b[0m\n"
    assert [finding.line for finding in review.parse(text).findings] == [8]
