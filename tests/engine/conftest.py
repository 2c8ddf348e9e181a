import pytest

from tests.support.small import SMALL


@pytest.fixture
def repo(repo):
    repo.commit("configure", {".gtdrc": SMALL})
    return repo
