import pytest

from tests.drivers.agents.stage import Stage


@pytest.fixture
def stage(home, env):
    return Stage(home, env)
