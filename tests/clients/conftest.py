import pytest

from tests.clients.clients import CLIENTS, OVER_ACP
from tests.clients.model import serving
from tests.clients.network import isolated_listener


@pytest.fixture(params=CLIENTS)
def client(request, repo):
    with isolated_listener() as (listener, isolation), serving(listener) as model:
        yield (CLIENTS | OVER_ACP)[request.param](
            repo, model, f"http://127.0.0.1:{listener.getsockname()[1]}", isolation
        )
