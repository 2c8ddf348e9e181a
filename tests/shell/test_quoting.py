import json
import os
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gtd.core import plan
from gtd.shell.script import script
from gtd.text import printable, quote

TEXTS = (
    st.text(st.characters(codec="utf-8", exclude_characters="\0"))
    | st.text("'\"\\$`(){}[]*?~!#&;|<>= \t\r\n\x01\x7fax1é")
    | st.binary().map(lambda data: os.fsdecode(data.replace(b"\0", b"")))
)


def bash(text, locale="C.UTF-8"):
    # Through JSON, as a driver receives it.
    source = json.loads(json.dumps(text)).encode()
    env = {"PATH": os.environ["PATH"], "LC_ALL": locale}
    return subprocess.run(["bash"], input=source, env=env, capture_output=True, check=True).stdout


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
@given(st.lists(TEXTS, min_size=1))
def test_bash_reads_a_quoted_word_as_the_text(locale, texts):
    printed = bash(f"printf '%s\\0' {' '.join(map(quote, texts))}", locale)
    assert printed.split(b"\0")[:-1] == [os.fsencode(text) for text in texts]


@settings(max_examples=30)
@given(TEXTS, TEXTS)
def test_a_script_says_any_text_and_runs_none_of_it(headline, details):
    assert bash(script([plan.Say(headline, details)], 40)) == os.fsencode(f"{printable(headline)}{details}\n")


@given(TEXTS)
def test_neither_a_quoted_word_nor_a_shown_path_holds_a_control_character(text):
    assert quote(text).replace("\n", "").isprintable()
    assert printable(text).isprintable()
