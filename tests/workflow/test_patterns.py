import itertools
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gtd.errors import ConfigError
from gtd.workflow.patterns import Pattern
from gtd.workflow.shadows import shadowed


@pytest.mark.parametrize(
    ("glob", "fitting", "other"),
    [
        ("**", [".env", "a/b", "a\nb"], []),
        ("*", ["a", ".a", "a\nb"], ["a/b"]),
        ("**/test_*.py", ["test_.py", "a/b/test_x.py"], ["atest_x.py", "test_a/b.py", "test_x.py\n"]),
        ("a/**/b", ["a/b", "a/x/y/b"], ["a/xb", "ab"]),
        ("dir/**", ["dir/a", "dir/a/b"], ["dir", "dirt/a"]),
        ("./dir//**", ["dir/a"], ["a"]),
        ("my [1]?/{a,b}.md", ["my [1]?/{a,b}.md"], ["my 1x/a.md"]),
        ("*a" * 40 + "b", ["a" * 200 + "b"], ["b" + "a" * 200]),
        ("**a" * 40 + "b", ["a/" * 100 + "ab"], ["ab" + "a/" * 100 + "a"]),
    ],
)
def test_globs(glob, fitting, other):
    pattern = Pattern.parse(f"M {glob}")
    assert [path for path in fitting + other if pattern.fits("M", path)] == fitting


def test_a_pattern_matches_if_any_change_has_its_status_and_path():
    changes = [("A", "new"), ("D", "old")]
    rendered = ["C", "A new", "M new", "A old", "* old", " D  old ", "* other"]
    assert [text for text in rendered if Pattern.parse(text).matches(changes)] == ["A new", "* old", " D  old "]
    assert [text for text in ("C", "* **") if Pattern.parse(text).matches([])] == ["C"]
    assert not Pattern.parse("C").fits("A", "")


def test_only_a_glob_with_no_star_is_literal():
    assert [Pattern.parse(text).literal for text in ("A ./a/b", "* a", "A a*", "C")] == ["a/b", "a", None, None]


@pytest.mark.parametrize("text", ["", "A", "A ", "a x", "C x", "AM x", "**", "A /abs", "* /**", "A ../x", "A ."])
def test_what_is_malformed_or_could_never_match_is_an_error(text):
    with pytest.raises(ConfigError):
        Pattern.parse(text)


SEGMENTS = st.sampled_from(["a", "b", "*", "**", "a*", "*b", "a**", "**b", "*a*"])
GLOBS = st.lists(SEGMENTS, min_size=1, max_size=3).map("/".join)
PATHS = [
    path
    for length in range(1, 6)
    for path in map("".join, itertools.product("abx/", repeat=length))
    if "" not in path.split("/")
]


def as_regex(glob):
    return re.compile(re.sub(r"\*\*/|\*\*|\*", lambda m: {"**/": "(.*/)?", "**": ".*", "*": "[^/]*"}[m[0]], glob))


@given(GLOBS)
def test_a_glob_fits_what_its_regular_expression_does(glob):
    pattern = Pattern.parse(f"A {glob}")
    assert [path for path in PATHS if pattern.fits("A", path)] == list(filter(as_regex(glob).fullmatch, PATHS))


@given(GLOBS, st.lists(GLOBS, max_size=3))
def test_a_pattern_with_a_path_of_its_own_is_not_shadowed(glob, earlier):
    own = set(filter(as_regex(glob).fullmatch, PATHS))
    for other in earlier:
        own -= set(filter(as_regex(other).fullmatch, PATHS))
    pattern, before = Pattern.parse(f"A {glob}"), [Pattern.parse(f"A {other}") for other in earlier]
    assert not (own and shadowed(pattern, before))
    assert shadowed(pattern, [*before, pattern])


@pytest.mark.parametrize(
    ("earlier", "later", "expected"),
    [
        (["* **"], "A x", True),
        (["* **"], "C", False),
        (["C"], "C", True),
        (["A x"], "* x", False),
        (["A x", "M x", "D x"], "* ./x", True),
        (["* src/**"], "M src/*/a.py", True),
        (["* src/*"], "M src/**", False),
        (["* **/*"], "* **", True),
        (["* *", "* */**"], "* **", True),
        (["* **/*.py"], "D **/test_*.py", True),
        (["* **/test_*.py"], "D **/*.py", False),
    ],
)
def test_shadowing(earlier, later, expected):
    assert shadowed(Pattern.parse(later), [Pattern.parse(text) for text in earlier]) is expected
