import pytest

from tests.drivers.fleet.harness import WORKFLOW, Harness


@pytest.fixture
def fleet(repo, home, monkeypatch):
    # So that jobs really do start at the same moment.
    monkeypatch.setattr("gtd_drivers.fleet.scheduler.STAGGER_SECONDS", 0)
    repo.commit("configure", {".gtdrc": WORKFLOW})
    harness = Harness(repo, home)
    yield harness
    harness.close()
