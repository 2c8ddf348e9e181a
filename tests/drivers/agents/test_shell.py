import shlex
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gtd_drivers.agents.clients.shell import simple_commands, targets, writes
from gtd_drivers.agents.clients.tools import ToolUses


@pytest.mark.parametrize(
    ("script", "commands"),
    [
        ("", []),
        ("npm test\n", ["npm test"]),
        ("cd sub && a  -x || (b; c) | d &", ["cd sub", "a -x", "b", "c", "d"]),
        ("a 2>&1 # b && c\nd#e \\\n  -f", ["a 2>&1", "d#e -f"]),
        ("""a 'b; c' "d \\" && e" f\\;g""", ["""a 'b; c' "d \\" && e" f\\;g"""]),
    ],
)
def test_a_compound_command_is_split_where_the_shell_would(script, commands):
    assert list(simple_commands(script)) == commands


@given(st.lists(st.lists(st.text(), min_size=1, max_size=3), max_size=3), st.sampled_from([" && ", ";", "|", "\n"]))
def test_nothing_in_quotes_splits_a_command(commands, separator):
    written = [shlex.join(words) for words in commands]
    assert list(simple_commands(separator.join(written))) == written


@pytest.mark.parametrize("command", ["rm a", "cd x && git mv a b", "sed -i.bak s/a/b/ f", "cat >> a <<EOF\nb\nEOF"])
def test_a_command_that_changes_a_file_is_recognised(command):
    assert writes(command)


@pytest.mark.parametrize("command", ["rmlint", "git commit -m 'a > b'", "a 2>&1", "a >/dev/null", "a >> /dev/null"])
def test_another_command_is_not(command):
    assert not writes(command)


@pytest.mark.parametrize(
    "script",
    [
        "echo x>new; echo y >>'my file' 2>errors; cat a >/dev/null 2>&1",
        'rm -f a sub/b && touch "it\'s"',
        "cd sub && echo x > new && cd .. && echo y | tee -a a",
        "(cd sub; touch new); touch other",
        "cp a sub; mv sub/b c",
        "mv a sub/b",
        "sed -i 's/a/b/' a; sed s/a/b/ sub/b",
        "cat > new <<'END'\nrm a\nit's > sub/b\nEND\ntouch other",
        "cat <<-END >new\n\trm a\n\tEND\n",
        "true || rm a",
        "echo 'rm a > sub/b' # > a",
        "mkdir -p sub/deep; wc < a",
    ],
)
def test_the_files_that_a_script_is_said_to_write_are_those_that_bash_changes(stage, script):
    root = stage.worktree

    def contents():
        return {path: path.read_text() for path in root.rglob("*") if path.is_file()}

    (root / "sub").mkdir()
    (root / "a").write_text("a")
    (root / "sub/b").write_text("b")
    before, said = contents(), ToolUses(root, shells=["sh"]).describe("", "sh", {"command": script}).writes
    subprocess.run(["bash", "-ec", script], cwd=root, env=stage.env, check=True)
    assert {root / path for path in said} == {path for path, _ in before.items() ^ contents().items()}


@pytest.mark.parametrize("script", ["rm *.txt", 'touch "$F"', "cd $D && touch a", "cp a $D", "echo > ~/a", "make a"])
def test_a_file_that_only_running_would_tell_is_not_guessed(script):
    assert list(targets(script, Path("/project"))) == []


@given(st.lists(st.sampled_from([*"'\"\\<>&|;()\n #$a-", "<<", "cd ", "cp ", "rm ", "git ", "\0"])).map("".join))
def test_no_script_is_too_broken_to_read(script):
    tool = ToolUses(Path("/project"), shells=["sh"]).describe("", "sh", {"command": script})
    assert writes(script) or not tool.writes


def test_paths_are_named_as_git_names_them_and_a_patch_counts_whole(stage):
    (stage.home / "link").symlink_to(stage.worktree)
    patch = f"*** Add File: ./a\n+*** Add File: no\n*** Update File: {stage.home}/link/b\n*** Move to: x/../c\n"
    tool = ToolUses(stage.worktree, editors=["patch"]).describe("", "patch", {"patchText": patch})
    assert (tool.detail, tool.writes) == ("a, b, c", ("a", "b", "c"))
