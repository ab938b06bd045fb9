import pytest

from recallery import Conflict, Forbidden, NotFound, RateLimited, Unauthorized
from tests.support import files_holding, texts


def test_the_first_key_must_be_an_admins_and_ends_keyless_access_for_good(memory):
    with pytest.raises(Conflict, match="admin"):
        memory.keys.create("bot")
    assert memory.is_keyless()

    memory.keys.revoke(memory.keys.create("owner", role="admin").id)

    assert not memory.is_keyless()
    assert memory.keys.list() == []


def test_a_revoked_key_is_refused_at_once_by_another_process(open_memory, data_dir):
    one, other = open_memory(server={"auth_token": "root"}), open_memory()
    key = one.keys.create("bot", user_id="ana")
    assert other.authenticate(key.secret, key.id).user_id == "ana"
    assert files_holding(data_dir, key.secret) == []
    with pytest.raises(Unauthorized):
        other.authenticate(key.secret, "admin")

    one.keys.revoke(key.id)

    with pytest.raises(Unauthorized):
        other.authenticate(key.secret)
    assert one.authenticate("root", "admin").is_admin


def test_a_key_reaches_only_its_streams_and_a_reader_changes_nothing(open_memory):
    memory = open_memory(server={"auth_token": "root"}, namespaces={"home": "home", "work": "work"})
    secret, shared = memory.store("Salary review", stream="work"), memory.store("Bins go out", stream="home")
    writer, reader = (
        memory.acting_as(memory.authenticate(memory.keys.create(role, role=role, streams=["home"]).secret))
        for role in ("writer", "reader")
    )

    assert writer.store("Milk is low").stream == "home"
    assert sorted(texts(reader.list())) == ["Bins go out", "Milk is low"]
    assert (writer.stream_ids(), writer.namespaces(), writer.status().memories) == (["home"], {"home": "home"}, 2)
    assert not writer.delete(secret.id)
    with pytest.raises(NotFound):
        writer.get(secret.id)
    refused = [
        lambda: writer.search("salary", streams=["home", "work"]),
        lambda: writer.purge("work"),
        lambda: writer.keys.create("mine", role="admin"),
        lambda: reader.store("Anything"),
        lambda: reader.delete(shared.id),
        lambda: reader.edit(shared.id, content="Bins stay in"),
    ]
    for call in refused:
        with pytest.raises(Forbidden):
            call()


def test_rate_limits_count_each_stream_over_a_minute(open_memory, clock):
    memory = open_memory(rate_limit={"enabled": True, "store_rpm": 2})
    memory.store("One")
    clock.advance(20)
    memory.store("Two")

    with pytest.raises(RateLimited) as caught:
        memory.store("Three")

    assert caught.value.retry_after == 40
    memory.store("Three", stream="other")
    clock.advance(40)
    assert memory.store("Three").status == "stored"
