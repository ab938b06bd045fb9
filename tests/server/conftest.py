from contextlib import ExitStack

import pytest
from starlette.testclient import TestClient

from recallery.server.app import create_app
from tests.server.support import LOCAL, serving


@pytest.fixture
def open_client(open_memory):
    """An in-process client. Give it a store, or settings tables to open one with."""
    with ExitStack() as clients:

        def open_client(memory=None, **tables):
            return clients.enter_context(TestClient(create_app(memory or open_memory(**tables)), base_url=LOCAL))

        yield open_client


@pytest.fixture
def client(open_client, memory):
    """An in-process client of the `memory` fixture, with no key."""
    return open_client(memory)


@pytest.fixture
def start_server(open_memory):
    """Serves a store on a loopback port until the test ends, and gives its URL. Arguments are as for `open_client`."""
    with ExitStack() as servers:
        yield lambda memory=None, **tables: servers.enter_context(serving(memory or open_memory(**tables)))


@pytest.fixture
def live_url(start_server, memory):
    """The URL of a real server on the `memory` fixture."""
    return start_server(memory)
