import os

import pytest
from hypothesis import settings as hypothesis_settings

from recallery import Memory, load_settings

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


@pytest.fixture
def database_url():
    """None is the embedded database."""
    return None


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
def memory(open_memory):
    return open_memory()
