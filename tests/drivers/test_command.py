import os
import signal

import pytest

from tests.drivers.driving import alive, eventually, loop, parsed, spawn, tiny, written_pid


def stuck(home):
    """Return an agent that edits, and then waits for a child in a session of its own."""
    return f"echo half >b.txt; setsid sleep 600 >/dev/null 2>&1 & echo $! >{home}/pid; wait"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda number: number.name)
def test_a_signal_ends_every_descendant_and_lands_nothing(repo, home, number):
    tip = tiny(repo).head
    driver = spawn(repo, "--headless", agent=stuck(home), command=("env", "--default-signal", "gtd-loop"))
    pid = written_pid(home / "pid")
    os.killpg(driver.pid, number)
    stdout, stderr = driver.communicate()
    assert (driver.returncode, parsed(stdout)[-1]["outcome"], stderr) == (128 + number, "interrupted", "")
    assert (alive(pid), repo.head, repo.read("b.txt")) == (False, tip, "half\n")


def test_a_landing_in_progress_finishes_first_however_often_it_is_interrupted(repo, home):
    tiny(repo).install_hook(
        "pre-commit", f"echo $$ >{home}/pid; until [ -e {home}/go ]; do sleep 0.02; done; sleep 0.1"
    )
    driver = spawn(repo)
    written_pid(home / "pid")
    for _ in range(3):
        os.killpg(driver.pid, signal.SIGINT)
    (home / "go").touch()
    stdout, stderr = driver.communicate()
    assert (driver.returncode, repo.state) == (130, "check")
    assert "✓ Working" in stdout
    assert "run again" in stderr


def test_a_hang_up_is_ignored_under_nohup(repo, home):
    agent = f"echo $$ >{home}/pid; until [ -e {home}/go ]; do sleep 0.02; done; echo b >b.txt"
    driver = spawn(tiny(repo), agent=agent, command=("bash", "-c", "trap '' HUP; exec gtd-loop"))
    written_pid(home / "pid")
    driver.send_signal(signal.SIGHUP)
    (home / "go").touch()
    driver.communicate()
    assert (driver.returncode, repo.state) == (0, "gate")


def test_a_second_driver_is_told_who_is_there_and_a_killed_one_leaves_nothing_in_the_way(repo, home):
    driver = spawn(tiny(repo), agent=f"echo {{}} >.gtdrc.json; {stuck(home)}")
    pid = written_pid(home / "pid")
    second = loop(repo)
    assert second.returncode == 1
    assert f"pid {driver.pid}" in second.stderr
    assert "agent_start" in repo.read(".git/gtd-loop.log")
    driver.kill()
    driver.communicate()
    assert "config changed" in loop(repo).stderr
    assert not alive(pid)
    repo.write({".gtdrc.json": None})
    assert (loop(repo).returncode, repo.state, repo.read("b.txt")) == (0, "gate", "half\nb\n")


def test_a_reader_that_goes_away_ends_the_run_without_a_traceback(repo, home):
    agent = f"touch {home}/begun; until [ -e {home}/go ]; do sleep 0.02; done; echo b >b.txt"
    driver = spawn(tiny(repo), "--headless", agent=agent)
    eventually((home / "begun").exists)
    driver.stdout.close()
    (home / "go").touch()
    with driver.stderr:
        assert (driver.stderr.read(), driver.wait()) == ("", 1)
