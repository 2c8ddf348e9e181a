import shlex
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gtd_drivers.agents.clients.permissions import grant, simple_commands, writes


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


def test_a_plain_task_keeps_its_prompt(stage):
    granted = grant(stage.task(test_command="a -q && b/c.sh\n", steering=(".gtd", "my notes")), stage.home, ())
    assert (granted.prompt, granted.files) == ("Go on.", {})


def run_script(stage, task, *arguments):
    granted = grant(task, stage.home, ())
    assert f"`{granted.commands[-1]}" in granted.prompt
    for path, text in granted.files.items():
        path.write_text(text)
    argv = [*shlex.split(granted.commands[-1]), *arguments]
    return subprocess.run(argv, env=stage.env, cwd=stage.home, capture_output=True, check=False).returncode


def test_an_intricate_test_command_runs_whole_from_a_script(stage):
    assert run_script(stage, stage.task(test_command="test -d .git && exit $((3 + 4)) # note")) == 7


@pytest.mark.parametrize(
    ("path", "deleted"),
    [("[n]/a", True), ("./[n]", True), ("{}/[n]/a", True), ("n/a", False), ("[n]/../n/a", False), ("[n]x/a", False)],
)
def test_the_script_for_oddly_named_steering_files_deletes_nothing_else(stage, path, deleted):
    for folder in ("[n]", "n", "[n]x"):
        (stage.worktree / folder).mkdir()
        (stage.worktree / folder / "a").touch()
    path = path.format(stage.worktree)
    assert (run_script(stage, stage.task(steering=("[n]",)), path) == 0) is deleted
    assert (stage.worktree / path).exists() is not deleted
