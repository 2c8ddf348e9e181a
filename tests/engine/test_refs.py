"""What the engine says of refs, without reading a process."""

import pytest

import gtd


@pytest.mark.parametrize("one_shot", [True, False])
def test_commits_and_the_branch_are_read_afresh(repo, one_shot):
    engine, first = gtd.Engine(repo.path, repo.env, one_shot=one_shot), repo.head
    assert (engine.commit().id, engine.branch()) == (first, "refs/heads/trunk")
    repo.commit("second", {"b.txt": "b\n"})
    assert engine.commit("refs/heads/trunk")[::2] == (repo.head, (first,), "second\n")
    repo.git("switch", "-q", "--detach", first)
    assert (engine.commit(), engine.branch()) == (engine.commit(first), None)
    with pytest.raises(gtd.UsageError, match="full name"):
        engine.commit("trunk")
    repo.git("switch", "-q", "--orphan", "empty")
    assert (engine.commit(), engine.commit("refs/heads/none"), engine.branch()) == (None, None, "refs/heads/empty")


def test_every_public_name_can_be_imported():
    assert [name for name in gtd.__all__ if not hasattr(gtd, name)] == []
