"""A hook that forbids commits on a branch stops a process before its first commit."""

import pytest

from tests.drivers.driving import drive, tiny

B = {"b.txt": "b\n"}
GUARDS = [
    '[ "$(git rev-parse --abbrev-ref HEAD)" != trunk ] || { echo not here; exit 1; }',
    'set -e; branch=$(git symbolic-ref HEAD); test -e a.txt; echo not here; [ "$branch" != refs/heads/trunk ]',
    "echo not here; git add -A; git branch --show-current | grep -qvx trunk",
]


def traces(repo):
    return repo.git("for-each-ref"), repo.git("worktree", "list"), repo.git("status", "--porcelain")


@pytest.mark.parametrize("guard", GUARDS)
@pytest.mark.parametrize(("edits", "start"), [({}, {"sketch": "Do it."}), ({"new.txt": "x\n"}, {})])
def test_the_run_stops_with_nothing_touched_and_goes_on_from_a_new_branch(repo, guard, edits, start):
    tiny(repo, at="idle").install_hook("pre-commit", guard)
    repo.write(edits)
    before = traces(repo)
    run = drive(repo, **start)
    assert (run.reason, traces(repo)) == ("refused", before)
    assert "not here\nMake a branch for this work with `git switch -c" in run.message
    repo.git("switch", "-qc", "work")
    assert drive(repo, B, **start).reason == "gate"


def test_a_hook_that_fails_on_every_branch_is_left_to_the_turn(repo):
    tiny(repo, at="idle").install_hook("pre-commit", "test -e b.txt")
    assert drive(repo, B, sketch="Do it.").reason == "gate"
    assert repo.git("branch") == "* trunk"
