import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gtd.steering.review import reworded

REVIEW = """\
# Review: 1a2b3c4

<!-- base: 5d6e7f8 -->

## The *new* parser

- [ ] ./pkg/__init__.py#12 — exports `read_all`, as a - b did in
  step 2. It's café & 漢字 [sic], 2 * 3, in C:\\tmp
- [ ] ./b.py — see <https://example.invalid/a_b>

1. first
1. second

> quoted

|a|b|
|-|-|
|1|2|

***

~~~py
x = 1
~~~
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("[ ]", "[x]"),
        ("- [ ]", "* [X]"),
        ("- [ ]", "1.  [x]"),
        ("[ ]", r"\[ \]"),
        ("# Review", "\ufeff# Review"),
        ("\n", "\r\n"),
        ("\n", " \t\n\n"),
        (" ", "\xa0"),
        ("in\n  step", "in step"),
        ("in\n", "in\\\n"),
        ("a - b", "a\n  - b"),
        ("a - b", "a\n  \\- b"),
        ("step 2. It", "step\n  2\\. It"),
        ("漢字", "漢\n  字"),
        ("é", "e\u0301"),
        ("&", "&amp;"),
        ("*new*", "_new_"),
        ("__init__", "**init**"),
        ("__init__", r"\_\_init\_\_"),
        ("[sic]", r"\[sic\]"),
        ("2 * 3", r"2 \* 3"),
        ("C:\\", "C:\\\\"),
        ("`read_all`", "`` read_all ``"),
        ("1. second", "2. second"),
        ("parser\n", "parser ##\n"),
        ("# Review: 1a2b3c4", "Review: 1a2b3c4\n===="),
        ("|a|b|\n|-|-|\n|1|2|", "| a   | b   |\n| --- | --- |\n| 1   | 2   |"),
        ("***", "_" * 70),
        ("~~~", "```"),
    ],
)
def test_layout_is_no_comment(old, new):
    after = REVIEW.replace(old, new)
    assert after != REVIEW
    assert not reworded(REVIEW, after)
    assert not reworded(after, REVIEW)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("did in", "did in ?"),
        ("did in", "did in 👎"),
        ("did in", "did in -"),
        ("did in", "did not in"),
        ("did in", "in did"),
        ("did in", "didin"),
        ("did in", "Did in"),
        ("did in", "~~did~~ in"),
        ("a - b", "a + b"),
        ("2 * 3", "2 3"),
        ("read_all", "readall"),
        ("#12", "#13"),
        ("> quoted", "> quoted\n\n?"),
        ("> quoted", "> quoted\n\n-1"),
        ("> quoted", "> quoted\n\n404."),
        ("> quoted", "> quoted\n\n<!-- why? -->"),
        ("x = 1", "x = 2"),
        ("x = 1", "x = 1\n# no"),
        ("- [ ] ./b.py", "- ./b.py"),
        ("- [ ] ./b.py", "- [ ]\n\n./b.py"),
        ("- [ ] ./b.py", "- [?] ./b.py"),
        ("\n- [ ] ./b.py", " - [ ] ./b.py"),
        ("- [ ] ./b.py — see <https://example.invalid/a_b>\n", ""),
        ("- [ ] ./b.py", "```\n- [ ] ./b.py"),
    ],
)
def test_any_change_of_words_is_a_comment(old, new):
    assert reworded(REVIEW, REVIEW.replace(old, new))
    assert reworded(REVIEW.replace(old, new), REVIEW)


WORDS = st.lists(
    st.sampled_from(["a", "no", "-", "+", "*", ">", "|", "#", "1.", "a_b", "*a*", "`x`", "?", "=", "é", "(a)", "---"]),
    min_size=1,
    max_size=20,
)


def note(words, width):
    text = " ".join(["- [ ] ./a", *words, "end"])
    return textwrap.fill(text, width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)


@given(WORDS, st.integers(9, 30), st.integers(9, 30))
def test_wrapping_at_any_width_is_no_comment(words, one, other):
    assert not reworded(note(words, one), note(words, other))


@given(WORDS, st.integers(0, 20), st.sampled_from(["a", "no", "?", "7"]), st.integers(9, 30))
def test_a_word_added_anywhere_is_a_comment(words, place, word, width):
    assert reworded(note(words, 80), note([*words[:place], word, *words[place:]], width))
