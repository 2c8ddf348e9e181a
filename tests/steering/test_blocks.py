import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from gtd import UsageError
from gtd.steering import FORMATS, check
from gtd.steering.blocks import blocks

INDENTS = ["", "", "", "", " ", "  ", "    ", "\t", "> ", "- ", "1. ", "2. "]
STARTS = ["", "", "text", "[ ] a", "- [x] b", "* c", "-", "# h", "## h", "#h", "1.5", "*a*", "_a_", "= a", "1. d"]
BREAKS = ["```", "```py", "``` a `", "````", "~~~", "---", "===", "* * *", "___", "<!--", "a -->", "<!-- a -->"]
LINES = st.lists(st.builds(str.__add__, st.sampled_from(INDENTS), st.sampled_from(STARTS + BREAKS)), max_size=20)
TOKENS = {"item": "list_item_open", "fence": "fence", "comment": "html_block"}
WHOLE = MarkdownIt("commonmark").disable("inline")


@settings(max_examples=300)
@given(LINES)
def test_parsing_in_pieces_agrees_with_parsing_the_whole(lines):
    def filled(start, stop):
        return [index for index in range(start, stop) if lines[index].strip()]

    expected = [
        (token.type, filled(*token.map))
        for token in WHOLE.parse("\n".join(lines) + "\n")
        if token.type in TOKENS.values()
        or (token.type == "heading_open" and token.level == 0 and "#" not in token.markup)
    ]
    found = [(TOKENS.get(kind.split()[-1], "heading_open"), filled(start, stop)) for kind, start, stop in blocks(lines)]
    assert found == expected


@pytest.mark.parametrize("mode", FORMATS)
@given(lines=LINES, noise=st.text())
def test_any_text_is_read_and_its_findings_are_on_its_lines(mode, lines, noise):
    text = "\n".join(["## Open Questions", *lines, noise])
    assert all(1 <= finding.line <= text.count("\n") + text.count("\r") + 1 for finding in check(mode, text))


def test_the_documented_examples_are_valid(pytestconfig):
    page = (pytestconfig.rootpath / "docs/steering-files.md").read_text(encoding="utf-8")
    examples = re.findall(r"```markdown\n(.*?)```", page, re.DOTALL)
    assert [check(mode, text) for mode, text in zip(FORMATS, examples, strict=True)] == [(), ()]


def test_an_unknown_format_names_the_known_ones():
    with pytest.raises(UsageError, match="qa, review"):
        check("prose", "")


def test_importing_the_formats_leaves_the_markdown_parser_for_later():
    code = "import sys, gtd.steering.qa, gtd.steering.review; sys.exit('markdown_it' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
