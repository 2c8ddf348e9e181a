import pytest
from hypothesis import settings

from tests.support.repo import Repo, link_tools, private_env

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def tools(tmp_path_factory):
    return link_tools(tmp_path_factory.mktemp("tools"))


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def env(home, tools):
    return private_env(home, tools)


@pytest.fixture
def repo(home, env):
    return Repo.create(home / "project", env)
