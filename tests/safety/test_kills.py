"""Every kind of script, killed after each of its git commands."""

import itertools
import os
import shutil
import signal
import subprocess

import pytest

from tests.safety.scenes import MESSAGE, branch, copy, own_refs, pending, scenes, staged, tree
from tests.support.repo import write_executable
from tests.support.small import play

# Commands in a pipe run at once, so each claims its number by being the first to create that file.
FATAL_GIT = """
set -o noclobber
number=1
until true >"$CALLS/$number"; do number=$((number + 1)); done 2>/dev/null
"$REAL_GIT" "$@"
code=$?
[ "$number" -ne "$FATAL_CALL" ] || kill -KILL 0
exit "$code"
"""


def run_until_killed(repo, script, call):
    """Run a script in a process group of its own; return False if it has fewer git commands than that."""
    directory = repo.path.with_suffix(".kill")
    write_executable(directory / "git", FATAL_GIT)
    env = repo.env | {
        "PATH": f"{directory}{os.pathsep}{repo.env['PATH']}",
        "TMPDIR": str(directory),
        "CALLS": str(directory),
        "REAL_GIT": shutil.which("git", path=repo.env["PATH"]),
        "FATAL_CALL": str(call),
    }
    result = subprocess.run(
        ["bash"], input=script.encode(), cwd=repo.path, env=env, capture_output=True, start_new_session=True
    )
    assert result.returncode in (0, -signal.SIGKILL), result.stderr
    return result.returncode != 0


def outcome(repo):
    """Return how things stand, and how they stand once the process has been played to its end."""
    position = repo.engine.status().position
    now = position.state, branch(repo), repo.subjects(position.tip), pending(repo), tree(repo)
    if position.state != "idle":
        play(repo, "squashing")
        repo.land(MESSAGE)
    end = repo.git("rev-parse", "HEAD^{tree}"), repo.subjects(), tree(repo)
    repo.land({"next.txt": "The next change.\n"})
    assert (branch(repo), own_refs(repo) - {"history"}, repo.git("status", "--porcelain")) == ("trunk", set(), "")
    return now, end


@pytest.mark.parametrize("name", scenes("squash", "undo"))
def test_a_killed_script_leads_to_the_same_end(at, name):
    repo, scene = staged(at, name)
    before = repo.engine.status().position
    script = scene.decide(repo.engine).scripts.combined
    whole = copy(repo, repo.path.with_name("whole"))
    assert whole.bash(script).returncode == 0
    expected = outcome(whole)
    assert expected[0][0] == scene.end

    moved = set()
    for call in itertools.count(1):
        killed = copy(repo, repo.path.with_name(f"killed-{call}"))
        if not run_until_killed(killed, script, call):
            break
        status = killed.engine.status()
        moved.add(status.position.tip != before.tip)
        if status.position.tip == before.tip:
            assert status.position.changes == before.changes, call
            killed.apply(scene.decide(killed.engine))
        elif status.target is None and status.refusal is None:
            # The first tidies the tree, and the second opens a window that is due.
            killed.land()
            if scene.end == "gate":
                killed.land()
        assert outcome(killed) == expected, call
    assert moved == {False, True}


@pytest.mark.parametrize(("name", "file"), [("squash", ".gtd/TODO.md"), ("restore", "a.txt"), ("undo", "a.txt")])
def test_an_edit_made_after_a_kill_is_not_taken_for_a_leftover(at, name, file):
    repo, scene = staged(at, name)
    script = scene.decide(repo.engine).scripts.required
    edited = {change[2:] for change in pending(repo)} - set(MESSAGE)
    # Up to the move of the branch, which the working tree has yet to follow.
    cut = script.index("\n", script.index("\nmove_refs 'gtd: ") + 1)
    assert repo.bash(f"{script[:cut]}\n)").returncode == 0
    repo.write({file: "Written since.\n"})
    assert repo.engine.next().kind == "capture"
    assert repo.land().outcome == "nothing"
    assert repo.read(file) == "Written since.\n"
    assert {change[2:] for change in pending(repo)} == {*edited, file}
    assert "checkout" not in own_refs(repo)
