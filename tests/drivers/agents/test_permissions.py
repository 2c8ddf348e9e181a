import shlex
import subprocess

import pytest

from gtd_drivers.agents.clients.permissions import grant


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
