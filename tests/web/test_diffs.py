import os
import random

import pytest

from gtd_drivers.system.git import Git
from gtd_drivers.web import colours, diffs
from gtd_drivers.web.diffs import FileLines
from gtd_drivers.web.prose import phrase, prose


@pytest.fixture
def changed(repo):
    """Return a function that commits some changes, and gives each changed file with its lines, by path."""

    def commit(files):
        git, base = Git(repo.path, repo.env), repo.head
        found = diffs.changed_files(git, base, repo.commit("change", files))
        return {file.path: (file, diffs.file_lines(git, file.old, file.new)) for file in found}

    return commit


def version(file, absent):
    return [line for mark, line in zip(file.marks, file.lines, strict=True) if mark != absent]


def test_both_versions_of_any_text_come_back_whole_whatever_git_is_set_to(repo, changed):
    for setting in ("color.ui always", "diff.suppressBlankEmpty true", "diff.external false", "diff.context 0"):
        repo.git("config", *setting.split())
    chance = random.Random(1)
    pieces = ["", " ", "a", "b\r", "@@ -1 +1 @@", "--- a/x", "+++ b/x", "\\ No newline", "\f", "日本🙂", "diff --git"]
    old, new = ({f"{n}.txt": chance.choices(pieces, k=chance.randint(1, 30)) for n in range(20)} for _ in range(2))
    for before, after in (({}, old), (old, new)):
        shown = changed({name: "".join(f"{line}\n" for line in lines) for name, lines in after.items()})
        assert shown.keys() == after.keys()
        for name, (_, file) in shown.items():
            assert (version(file, "+"), version(file, "-")) == (before.get(name, []), after[name])


def test_awkward_files_are_listed_and_explained(repo, changed, monkeypatch):
    body = "".join(f"{number}\n" for number in range(50))
    changed({"old\tname": body, "run.sh": "x\n", "ended": "x\n", ".gitattributes": "hidden.py -diff\n"})
    (repo.path / "run.sh").chmod(0o755)
    (repo.path / "link").symlink_to("a.txt")
    latin = os.fsdecode(b":caf\xe9\n R")
    monkeypatch.setattr(diffs, "MAX_FILE_BYTES", 1000)
    shown = changed(
        {"old\tname": None, latin: body, "ended": "x", "hidden.py": "secret()\n", "empty": "", "a.txt": None}
        | {"picture": b"\0\1", "huge": "x" * 1001}
    )
    assert (shown[latin][0].status, shown[latin][0].old_path, shown[latin][1].marks) == ("R", "old\tname", " " * 50)
    assert shown["hidden.py"][1].lines == ("secret()",)
    assert (shown["a.txt"][0].removed, shown["a.txt"][1].marks) == (1, "-")
    remarks = {name: file.remark or lines.remark for name, (file, lines) in shown.items()}
    assert {name: remark for name, remark in remarks.items() if remark} == {
        "run.sh": "It is now executable.",
        "link": "It is now a symbolic link.",
        "ended": "The last line has no line break.",
        "empty": "An empty file.",
        "picture": "A binary file of 2 bytes.",
        "huge": "This file is over 0 MiB, so it is not shown.",
    }


def test_each_version_is_coloured_by_what_stands_above_a_line_in_it():
    file = FileLines("- - ", ('"""', "if 1:\r", '"""', "x = '🙂' # c"))
    assert colours.colours("src/a.py", file) == [
        [("string", 3)],
        [("keyword", 2), ("", 1), ("constant", 1), ("", 2)],
        [("string", 3)],
        [("", 4), ("string", 4), ("", 1), ("comment-text", 3)],
    ]


def test_what_cannot_be_coloured_in_good_time_is_left_plain(monkeypatch):
    assert colours.colours("notes.unheard-of", FileLines("+", ("if",))) == [[]]
    assert colours.colours("a.js", FileLines("++", ("1+" * 2000, "if"))) == [[], [("keyword", 2)]]
    monkeypatch.setattr(colours, "MAX_SECONDS", -1)
    assert colours.colours("a.py", FileLines("++", ("if", "if"))) == [[], []]


def test_markdown_brings_no_markup_of_its_own_and_links_only_to_the_web():
    assert prose("<b onclick=x>") == [{"tag": "p", "children": ["<b onclick=x>"]}]
    assert phrase("[a](file:///x) [b](/api/x) ![c](https://example.invalid/c) `<d>`") == [
        "[a](file:///x) ",
        "b",
        " ",
        {"tag": "a", "children": ["c"], "href": "https://example.invalid/c"},
        " ",
        {"tag": "code", "children": ["<d>"]},
    ]
