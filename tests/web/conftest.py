import threading

import pytest

from gtd.web.server import Server
from gtd.web.watcher import Watcher
from tests.support.small import SMALL


@pytest.fixture
def small(repo):
    repo.commit("configure", {".gtdrc.yaml": SMALL})
    return repo


@pytest.fixture
def serve(env):
    """Return a function that serves a directory for the length of the test."""
    servers = []

    def start(directory, environment=env, port=0):
        servers.append(server := Server(Watcher(directory, environment), port))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
