import pytest

from tests.drivers.fleet.harness import WORKFLOW, Harness


@pytest.fixture
def fleet(repo, home):
    repo.commit("configure", {".gtdrc": WORKFLOW})
    harness = Harness(repo, home)
    yield harness
    harness.close()
