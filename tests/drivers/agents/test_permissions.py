import shlex
import subprocess

import pytest

from gtd_drivers.agents.clients.permissions import grant, permits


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


@pytest.mark.parametrize(
    ("command", "permitted"),
    [
        ("pytest -x 2>&1 | tail -n 5", True),
        ("cd {} && git diff HEAD~1 > changes.txt", True),
        ("rm -f .gtd/A.md '{}/.gtd/b c' && mkdir -p src/new", True),
        ("", False),
        ("pytestx", False),
        ("pytest; git commit -m x", False),
        ("git log $(touch x)", False),
        ("git diff --output=x", False),
        ("git diff > ../x", False),
        ("git diff > .git/config", False),
        ("rm .gtd/A.md a.txt", False),
        ("rm .gtd/../a.txt", False),
        ("cd .. && mkdir x", False),
        ("mkdir ~/x", False),
    ],
)
def test_a_client_that_asks_is_answered_by_the_rules_of_edit(stage, command, permitted):
    task = stage.task(test_command="pytest", steering=(".gtd",))
    assert permits(command.format(stage.worktree), task, grant(task, stage.home, ())) is permitted


def test_a_test_command_that_needs_a_script_is_named_only_so_and_still_takes_arguments(stage):
    task = stage.task('Run `A="$PWD" test -d`.', test_command='A="$PWD" test -d')
    assert grant(task, stage.home, ()).prompt.startswith(f"Run `bash {stage.home}/tests.sh`.")
    assert [run_script(stage, task, folder) for folder in (".git", "none")] == [0, 1]
