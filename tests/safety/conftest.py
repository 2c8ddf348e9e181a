from functools import cache

import pytest

from tests.safety.scenes import STATES, copy
from tests.support.repo import Repo, private_env
from tests.support.small import SMALL, play


@pytest.fixture(scope="session")
def prepared(tmp_path_factory, tools):
    """Return the repository that rests at a state of the small workflow; it is made once, and only copied."""
    home = tmp_path_factory.mktemp("prepared")
    env = private_env(home, tools)

    @cache
    def resting_at(state):
        if state == "idle":
            repo = Repo.create(home / state, env)
            repo.commit("configure", {".gtdrc": SMALL})
        else:
            repo = copy(resting_at(STATES[STATES.index(state) - 1]), home / state, env)
            play(repo, state)
        return repo

    return resting_at


@pytest.fixture
def at(prepared, home, env):
    return lambda state: copy(prepared(state), home / "project", env)
