import pytest

from tests.oauth.support import App
from tests.server.conftest import open_client, start_server  # noqa: F401
from tests.server.support import TOKEN


@pytest.fixture
def store(open_memory):
    return open_memory(server={"auth_token": TOKEN})


@pytest.fixture
def http(open_client, store):  # noqa: F811
    return open_client(store)


@pytest.fixture
def app(http):
    """A registered client with no secret."""
    return App(http)
