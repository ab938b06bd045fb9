import os

import pytest
from hypothesis import settings as hypothesis_settings

from recallery import Memory, load_settings
from tests.postgres import Postgres, empty, find_programs

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


class Clock:
    """Stands still until a test moves it."""

    def __init__(self):
        self.now = 1_781_000_000  # 2026-06-09 10:13:20 UTC, a Tuesday

    def __call__(self):
        return self.now

    def advance(self, seconds=0, *, days=0):
        self.now += seconds + days * 86_400


@pytest.fixture(autouse=True)
def _no_settings_from_the_environment(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("RECALLERY_", "LOOMEM_")) or name in ("PORT", "SERVER_ORIGIN"):
            monkeypatch.delenv(name)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def data_dir(tmp_path):
    return tmp_path / "data"


def pytest_generate_tests(metafunc):
    """Whatever uses a store runs on both databases, unless it is marked as being about one of them."""
    if "database_url" in metafunc.fixturenames:
        only = metafunc.definition.get_closest_marker("database")
        stores = [*only.args] if only else ["sqlite", "postgres"]
        if "memory" in metafunc.fixturenames and metafunc.definition.get_closest_marker("through_client"):
            stores.append("client")
        metafunc.parametrize("database_url", stores, indirect=True)


@pytest.fixture(scope="session")
def postgres():
    if (programs := find_programs()) is None:
        reason = "PostgreSQL is not installed: its initdb was not found"
        pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)
    with Postgres(programs) as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    """A database with no tables."""
    with postgres.database() as url:
        yield url


@pytest.fixture(scope="session")
def _reused_postgres_url(postgres):
    """Making and migrating a database for each test would take longer than the tests."""
    with postgres.database() as url:
        yield url


@pytest.fixture
def database_url(request):
    """An empty store's database. None is the embedded one."""
    if request.param != "postgres":
        return None
    url = request.getfixturevalue("_reused_postgres_url")
    empty(url)
    return url


@pytest.fixture
def open_memory(data_dir, database_url, clock):
    """Opens the test's store, as often as asked. Keywords are settings tables, such as `search={"top_k": 5}`."""
    opened = []

    def open_memory(*, serving=False, **tables):
        tables["storage"] = {"database_url": database_url} | tables.get("storage", {})
        opened.append(Memory(settings=load_settings(data_dir, **tables), serving=serving, clock=clock))
        return opened[-1]

    yield open_memory
    for memory in opened:
        memory.close()


@pytest.fixture
def memory(open_memory, request):
    """The test's store. In the "client" run of a test it is a `Client` of a real server."""
    if request.node.callspec.params["database_url"] != "client":
        yield open_memory()
        return
    from recallery import Client
    from tests.server.support import serving

    with serving(open_memory()) as url, Client(url) as client:
        yield client
