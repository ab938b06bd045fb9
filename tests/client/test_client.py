"""What is particular to `Client`. The behaviour tests in `core` run against it too."""

import asyncio
import datetime as dt
import inspect
import io

import pytest

from recallery import Async, Client, Conflict, Forbidden, Memory, NotFound, RateLimited, Unauthorized, Unavailable
from recallery.remote import METHODS
from tests.server.support import TOKEN, serving
from tests.support import free_port, said, texts

pytestmark = pytest.mark.database("sqlite")


@pytest.fixture
def keyed(open_memory):
    memory = open_memory(server={"auth_token": TOKEN}, rate_limit={"enabled": True, "delete_rpm": 1})
    with serving(memory) as url:
        yield memory, url


def test_only_what_belongs_to_the_host_program_is_left_out():
    public = {name for name, member in vars(Memory).items() if inspect.isfunction(member) and name[0] != "_"}

    assert public - METHODS.keys() <= {"close", "acting_as", "authenticate", "is_keyless", "check"}


def test_every_group_gives_the_same_values_as_the_library(keyed):
    memory, url = keyed
    with Client(url, TOKEN) as client:
        client.ingest(said("I work at Initech.", "I prefer tea."), date=dt.date(2026, 6, 1))
        client.review.propose("helpdesk", "u", "User owns a canoe.")
        client.keys.create("bot", streams=["a"])
        calls = [
            lambda store: store.search("tea", dry_run=True, trace=True).hits,
            lambda store: store.search("tea", dry_run=True, trace=True).trace,
            lambda store: store.list(),
            lambda store: store.status(),
            lambda store: store.streams(),
            lambda store: store.prompts.context("tea"),
            lambda store: store.prompts.profile(),
            lambda store: store.graph.entity("initech"),
            lambda store: store.graph.neighbourhood(),
            lambda store: store.review.pending(),
            lambda store: store.review.settings("helpdesk"),
            lambda store: store.keys.list(),
            lambda store: store.upkeep.workers(),
            lambda store: list(store.transfer.export()),
        ]

        for call in calls:
            assert call(client) == call(memory)


def test_an_export_goes_back_in_through_the_client(keyed):
    with Client(keyed[1], TOKEN) as client:
        client.store("One line\u2028and another")

        lines = list(client.transfer.export())
        imported = client.transfer.import_lines(io.BytesIO("".join(lines).encode()), stream="copy")

        assert (len(lines), imported.imported) == (1, 1)
        assert texts(client.list(stream="copy")) == ["One line\u2028and another"]


def test_failures_arrive_as_the_librarys_errors(keyed):
    memory, url = keyed
    memory.review.configure("helpdesk", memory_enabled=False)
    secret = memory.keys.create("bot", user_id="u").secret
    with Client(url, secret) as client, Client(url) as stranger, Client(f"http://127.0.0.1:{free_port()}") as lost:
        client.delete(client.store("First").id)
        with pytest.raises(RateLimited) as limited:
            client.delete(client.store("Second").id)
        with pytest.raises(Conflict) as disabled:
            client.review.propose("helpdesk", "u", "User owns a canoe.")
        for error, call in [
            (Forbidden, lambda: client.transfer.export("other")),
            (Forbidden, client.keys.list),
            (NotFound, lambda: client.get("unknown")),
            (Unauthorized, stranger.list),
            (Unavailable, lost.list),
            (TypeError, lambda: client.search("fine", limit=3)),
        ]:
            with pytest.raises(error):
                call()

    assert (limited.value.retry_after, disabled.value.code) == (60, "memory_disabled")


def test_async_callers_get_the_same_methods(keyed):
    async def use(store):
        async with Async(store) as memory:
            stored = await asyncio.gather(*(memory.store(f"Note {number}") for number in range(3)))
            return len({each.id for each in stored}), await memory.review.pending()

    assert asyncio.run(use(Client(keyed[1], TOKEN))) == asyncio.run(use(keyed[0])) == (3, [])
