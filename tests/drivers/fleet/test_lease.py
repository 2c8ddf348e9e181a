import pytest

import gtd
from gtd_drivers.fleet.temporal.remote import Lease, Remote
from gtd_drivers.jobs.checkout import Checkout
from gtd_drivers.jobs.refs import Brief, draft_jobs
from tests.support.repo import Repo


def clone(repo, name):
    repo.git("clone", "-q", "../remote.git", f"../{name}")
    return Repo(repo.path.with_name(name), repo.env)


def remote_of(repo):
    return Remote(Checkout.find(repo.path, repo.env), "origin")


def test_a_lease_ends_when_another_is_taken_or_the_branch_moves(repo):
    repo.git("clone", "-q", "--bare", ".", "../remote.git")
    bare, lost = Repo(repo.path.with_name("remote.git"), repo.env), clone(repo, "lost")
    remote_of(lost).publish(draft_jobs(remote_of(lost).checkout.git, {"job": Brief("Sketch.")}, lost.head))
    heir = clone(repo, "heir")
    old = Lease(remote_of(lost), "job")
    new = Lease(remote_of(heir), "job")
    for worker in (lost, heir):
        worker.git("switch", "-q", "gtd/job")
        worker.commit(f"by {worker.path.name}")

    with pytest.raises(gtd.RepositoryError, match="stale info"):
        old.push(new=False)
    assert remote_of(heir).fetch()["job"].new
    new.push(new=False)
    assert (bare.subjects("gtd/job")[0], remote_of(heir).fetch()["job"].new) == ("by heir", False)

    lost.git("push", "-qf", "origin", "gtd/job")
    heir.commit("again")
    with pytest.raises(gtd.RepositoryError, match="stale info"):
        new.push(new=False)
    assert bare.subjects("gtd/job")[0] == "by lost"
