"""A version that exists only in the index outlives every script that replaces it."""

import pytest

from tests.safety.scenes import failure, seen


def saved(repo, path):
    refs = repo.git("for-each-ref", "--format=%(refname)", "refs/gtd/saved").split()
    return [repo.git("show", f"{ref}:{path}") for ref in refs]


def stage(repo, path, then):
    repo.write({path: "only staged\n"})
    repo.git("add", path)
    repo.write({path: then, "other.txt": "other\n"})


@pytest.mark.parametrize("state", ["idle", "work.building", "gate"])
@pytest.mark.parametrize(("path", "then"), [("a.txt", "edited again\n"), ("a.txt", "a\n"), ("new.txt", None)])
def test_a_landing_saves_it(at, state, path, then):
    repo = at(state)
    stage(repo, path, then)
    repo.land()
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    assert saved(repo, path) == ["only staged"]


def test_an_abandon_saves_it(at):
    repo = at("writing")
    stage(repo, "a.txt", "edited again\n")
    repo.apply(repo.engine.abandon())
    assert saved(repo, "a.txt") == ["only staged"]


@pytest.mark.parametrize("state", ["work.building", "gate"])
def test_a_script_that_is_run_again_saves_nothing(at, state):
    repo = at(state)
    stage(repo, "a.txt", "edited again\n")
    script = repo.land().scripts.combined
    before = seen(repo)
    assert (failure(repo, script), seen(repo)) == ("stale", before)


def test_what_is_staged_as_it_is_needs_no_saving(at):
    repo = at("work.building")
    repo.write({"a.txt": "edited\n"})
    repo.git("add", "a.txt")
    repo.land()
    assert saved(repo, "a.txt") == []
