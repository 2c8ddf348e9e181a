"""Summaries as the runners print them; test_corpus.py runs the runners themselves."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gtd_drivers.checks.counts import Tally

PRINTED = [
    (
        "FAILED t.py::test_a[x y] - assert 1\n"
        "=== 1 failed, 5 passed, 2 skipped, 1 xfailed, 3 warnings in 65.1s (0:01:05) ===",
        (5, 1, 3),
        ["t.py::test_a[x y]"],
    ),
    ("\x1b[32m\x1b[1m3 passed\x1b[0m, 4 deselected\x1b[32m in 0.01s\x1b[0m\r", (3, 0, 0), []),
    ("ERROR t.py\n1 error in 0.10s", (0, 1, 0), ["t.py"]),
    ("no tests ran in 0.00s", (0, 0, 0), []),
    ("Ran 1 test in 0.000s\n\nOK", (1, 0, 0), []),
    (
        "FAIL: test_a (t.A.test_a)\nRan 9 tests in 0.1s\n\n"
        "FAILED (failures=1, errors=2, skipped=1, expected failures=1)",
        (4, 3, 2),
        ["test_a (t.A.test_a)"],
    ),
    (
        "not ok 2 - two\nnot ok 3 - later # TODO\n# tests 4\n# pass 1\n# fail 1\n# cancelled 0\n# skipped 1\n# todo 1",
        (1, 1, 2),
        ["two"],
    ),
    ("✖ two (1.2ms)\nℹ tests 2\nℹ pass 1\nℹ fail 1", (1, 1, 0), ["two"]),
    (
        "  ● calc › two\nTest Suites: 1 failed, 1 total\nTests:       1 failed, 1 skipped, 1 todo, 2 passed, 5 total",
        (2, 1, 2),
        ["calc › two"],
    ),
    (
        " FAIL  a.test.js > two\n Test Files  1 failed (1)\n      Tests  1 failed | 2 passed | 1 skipped (4)",
        (2, 1, 1),
        ["a.test.js > two"],
    ),
    (
        "--- PASS: TestA (0.00s)\n--- FAIL: TestB (0.00s)\n    --- SKIP: TestB/x (0.00s)\nFAIL\tcalc\t0.1s",
        (1, 1, 1),
        ["TestB"],
    ),
    (
        "---- tests::two stdout ----\n"
        "test result: FAILED. 1 passed; 1 failed; 2 ignored; 0 measured; 7 filtered out; finished in 0.00s",
        (1, 1, 2),
        ["tests::two"],
    ),
    (
        "5 examples, 1 failure, 2 pending\n\nrspec ./spec/a_spec.rb:4 # double two",
        (2, 1, 2),
        ["./spec/a_spec.rb:4 # double two"],
    ),
]


def tally(text, size=10**6):
    sink, data = Tally(), f"{text}\n".encode()
    for at in range(0, len(data), size):
        sink(data[at : at + size])
    return sink


@pytest.mark.parametrize(("text", "counts", "failing"), PRINTED)
def test_a_summary_is_read(text, counts, failing):
    assert (tally(text).counts, tally(text).failing) == (counts, failing)


@pytest.mark.parametrize("text", ["", "All 12 checks passed", "Compiled 3 files in 0.2s", "12 packages audited in 2s"])
def test_of_other_runners_the_counts_are_unknown(text):
    assert tally(text).counts is None


@given(st.lists(st.sampled_from(PRINTED), min_size=1, max_size=5), st.integers(1, 50))
def test_the_summaries_of_several_suites_add_up_however_they_arrive(suites, size):
    expected = tuple(map(sum, zip(*(counts for _, counts, _ in suites), strict=True)))
    assert tally("\n".join(text for text, _, _ in suites), size).counts == expected
