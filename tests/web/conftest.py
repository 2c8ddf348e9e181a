import pytest

from tests.support.small import SMALL
from tests.web.serving import Served


@pytest.fixture
def small(repo):
    repo.commit("configure", {".gtdrc.yaml": SMALL})
    return repo


@pytest.fixture
def serve():
    """Return a function that runs one of the commands that serve the page, for the length of the test."""
    started = []

    def start(repo, *argv, **options):
        started.append(served := Served(repo, *(argv or ("gtd", "visualize", "--no-open")), **options))
        return served

    yield start
    for served in started:
        assert "Traceback" not in served.stop()
