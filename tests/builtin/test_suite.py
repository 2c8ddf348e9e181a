"""The script that runs the tests: red is never taken for green, and nothing leaks into the feedback."""

import os
import random
import signal
import subprocess
import time

import pytest

from gtd.errors import GtdError
from tests.support.player import Player

CHECK = "build.health.check"
FEEDBACK = ".gtd/FEEDBACK.md"
SECRET = "s3cr3t-0123456789-ABCDEFGHIJ"


def script_for(repo, command):
    repo.env["GTD_TESTCOMMAND"] = command
    return Player(repo).enter(CHECK).engine.next().content


def red(repo, command, **env):
    """Return the feedback of a command that has to fail."""
    result = repo.bash(script_for(repo, command), env=env)
    assert (result.returncode, result.stderr) == (0, "")
    status = repo.engine.status()
    assert status.target == "build.fix"
    assert [path for _, path in status.position.changes] == [FEEDBACK]
    assert not repo.exists(".git/gtd-check.log")
    data = (repo.path / FEEDBACK).read_bytes()
    assert len(data) <= 64 * 1024
    return data.decode()


def wait_for(path):
    while not path.exists():
        time.sleep(0.01)


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("cd .git && false", "status 1 and printed no output"),
        ("false || exit 3", "status 3"),
        ("echo lint$? && echo test$? >&2 && false", "lint0\ntest0"),
        ("echo one$?; echo two$? >/dev/stderr; false", "one0\ntwo0"),
        ("false\n", "status 1"),
        ("false # a comment", "status 1"),
        ('cat; echo "it\'s $((1 + 1))"; false', "\nit's 2"),
        ("if", "syntax error"),
        ("kill -KILL $$", "status 137"),
        ("no-such-runner", "a command was not found"),
        ("git clean -fdq; false", "status 1"),
        (" ", "is empty"),
        ("# to do\n\n", "is empty"),
    ],
)
def test_a_failing_command_is_red_and_the_feedback_says_why(repo, command, says):
    assert says in red(repo, command)


def test_a_command_set_to_nothing_is_red(repo):
    repo.commit("configure", {".gtdrc": 'vars: {testCommand: ""}'})
    assert Player(repo).enter(CHECK).step().target == "build.fix"
    assert "is empty" in repo.read(FEEDBACK)


def test_a_passing_command_leaves_nothing_and_gets_no_input(repo):
    script = script_for(repo, '# first\n! read -r line && test -z "${LC_ALL-}"')
    assert repo.bash(script).returncode == 0
    assert repo.engine.status().position.changes == ()
    assert not repo.exists(".git/gtd-check.log")


def test_from_a_subdirectory_the_script_still_works_at_the_root(repo):
    repo.commit("sub", {"sub/b.txt": "b\n"})
    repo.bash(script_for(repo, "test ! -e a.txt"), cwd=repo.path / "sub")
    assert repo.engine.status().target == "build.fix"


@pytest.mark.parametrize(("first", "how"), [("true", signal.SIGKILL), ("git clean -fdq", signal.SIGTERM)])
def test_a_check_that_is_killed_is_red(repo, first, how):
    script = script_for(repo, f"{first}; touch litter; sleep 60")
    with subprocess.Popen(["bash", "-c", script], cwd=repo.path, env=repo.env, start_new_session=True) as check:
        wait_for(repo.path / "litter")
        os.killpg(check.pid, how)
    assert repo.engine.status().target == "build.fix"
    assert "cut short" in repo.read(FEEDBACK)


def test_a_server_that_the_tests_leave_running_does_not_hold_up_the_check(repo, tmp_path):
    try:
        assert "started0" in red(repo, f"sleep 600 & echo $! >{tmp_path}/pid; echo started$?; false")
    finally:
        os.kill(int((tmp_path / "pid").read_text()), signal.SIGKILL)


def test_a_check_that_cannot_write_its_feedback_ends_as_killed(repo):
    script = script_for(repo, "false")
    (repo.path / FEEDBACK).mkdir(parents=True)
    assert repo.bash(script).returncode == -signal.SIGTERM


def test_the_feedback_is_not_written_through_a_symlink(repo):
    (repo.path / ".gtd").mkdir()
    (repo.path / FEEDBACK).symlink_to(os.devnull)
    assert "status 1" in red(repo, "false")


@pytest.mark.parametrize("path", ["./FEEDBACK.md", "a//FEEDBACK.md"])
def test_a_loosely_spelled_feedback_path_is_still_red(repo, path):
    repo.env["GTD_FEEDBACKFILE"] = path
    repo.bash(script_for(repo, "false"))
    assert repo.engine.status().target == "build.fix"


@pytest.mark.parametrize("path", ["../FEEDBACK.md", ".git/FEEDBACK.md", "link/FEEDBACK.md"])
def test_a_feedback_path_where_git_cannot_see_it_is_refused(repo, path):
    (repo.path / "link").symlink_to(repo.path.parent)
    script_for(repo, "false")
    repo.env["GTD_FEEDBACKFILE"] = path
    with pytest.raises(GtdError, match=path):
        Player(repo).step()


def test_a_script_printed_before_the_last_landing_does_nothing(repo):
    script = script_for(repo, "false")
    repo.land()
    result = repo.bash(script)
    assert "has moved" in result.stderr
    assert not repo.exists(FEEDBACK)


@pytest.mark.parametrize("size", [30 * 10**6, pytest.param(10**9, marks=pytest.mark.full)])
def test_of_a_huge_output_the_head_and_tail_are_kept_in_little_memory(repo, size):
    script = script_for(repo, f"echo first$?; head -c {size} /dev/zero | tr '\\0' x; echo last$?; false")
    # Whoever held the output would need more than this, and macOS has no such limit.
    repo.bash(f"ulimit -d 20000\n{script}")
    text = repo.read(FEEDBACK)
    assert len(text) <= 64 * 1024
    assert "first0" in text
    assert "last0" in text


@pytest.mark.parametrize("size", [50_000, 200_000])
def test_binary_output_becomes_text(repo, tmp_path, size):
    odd = b"\xc0\x80 \xed\xa0\x80 \xf4\x90\x80\x80 \xe2\x82 \0\x1b[31m" + "é → 😀\x1b[0m\r\n".encode()
    (tmp_path / "noise").write_bytes(random.Random(1).randbytes(size) + b"\n" + odd)
    text = red(repo, f"cat {tmp_path}/noise; false")
    assert text.endswith("\n?? ??? ???? ?? é → 😀\n")
    assert not set(text) & {*map(chr, range(32)), "\x7f"} - {"\n", "\t"}


def test_the_values_of_secret_variables_are_masked(repo):
    secrets = {
        "GH_TOKEN": "ghp_[a].*&\\1",
        "api_key": "prefix",
        "APP_SECRET": "prefix-and-more",
        "DB_PASSWORD_2": "päss wörd",
        "SSH_KEY": "line one\r\nline two\n",
    }
    command = "; ".join(f'echo "<${name}>"' for name in [*secrets, "SHORT_KEY", "KEYBOARD"]) + "; false # prefix"
    text = red(repo, command, **secrets, SHORT_KEY="1", KEYBOARD="qwerty")
    assert text.endswith("# ***\n<***>\n<***>\n<***>\n<***>\n<***\n***\n>\n<1>\n<qwerty>\n")


@pytest.mark.parametrize("offset", [0, 9, 20])
def test_a_secret_that_the_cut_goes_through_is_not_half_shown(repo, offset):
    command = f"printf %{offset}s; yes $A_TOKEN | head -n 9000; printf %{offset}s; false"
    text = red(repo, command, A_TOKEN=SECRET)
    output = text.partition("; false\n")[2]
    assert "left out" in output
    assert not any(SECRET[at : at + 4] in output for at in range(len(SECRET) - 3))


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_the_feedback_of_a_killed_check_holds_the_output_so_far(repo, how):
    script = script_for(repo, 'echo "hanging in test$? $A_TOKEN"; sleep 60')
    env = repo.env | {"A_TOKEN": SECRET}
    with subprocess.Popen(["bash", "-c", script], cwd=repo.path, env=env, start_new_session=True) as check:
        while not (repo.exists(FEEDBACK) and "test0" in repo.read(FEEDBACK)):
            time.sleep(0.01)
        os.killpg(check.pid, how)
    assert "cut short" in repo.read(FEEDBACK)
    assert repo.read(FEEDBACK).endswith("\nhanging in test0 ***\n")


def test_secrets_from_an_ignored_env_file_and_in_urls_are_masked(repo):
    repo.commit("ignore", {".gitignore": ".env\n"})
    repo.write({".env": "DB_PASS=hunter2\nDEBUG=true\nDATABASE_URL=mysql://app:swordfish@db/main\n"})
    assert red(repo, "cat .env; false").endswith("DB_PASS=***\nDEBUG=true\nDATABASE_URL=mysql://app:***@db/main\n")
