"""What holds for every route: how bodies are read, and how failures look."""

import json
import logging
import socket
import tracemalloc
from contextlib import suppress
from urllib.parse import urlsplit

import httpx2
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from recallery import Memory, Unavailable
from tests.server.support import ok, refused

pytestmark = pytest.mark.database("sqlite")


def nested(levels):
    return '{"a":' * levels + "1" + "}" * levels


def test_json_is_read_however_it_is_labelled_or_saved(client):
    body = '{"content": "Zażółć gęślą jaźń"}\r\n'.encode()
    types = ({}, {"content-type": "application/x-www-form-urlencoded"}, {"content-type": "text/plain"})
    ids = {
        ok(client.post("/v1/store", content=start + body, headers=each))["id"]
        for each in types
        for start in (b"", b"\xef\xbb\xbf")
    }
    assert [ok(client.get(f"/api/memories/{each}"))["content"] for each in ids] == ["Zażółć gęślą jaźń"]
    assert ok(client.post("/v1/embed-missing"))["status"] == "ok"


def test_what_is_not_json_is_refused(client):
    deep = f'{{"content": "x", "other": {nested(64)}}}'
    for body in ("{", '{"content": "x", "importance": NaN}', b'{"content": "\xff"}', '{"content": "\\ud800"}', deep):
        refused(client.post("/v1/store", content=body), 400, "invalid_json")
    for levels in (100_000, 1_000_000):
        assert "64 levels" in refused(client.post("/v1/store", content="[" * levels), 400, "invalid_json")
    assert ok(client.get("/api/memories"))["items"] == []
    ok(client.post("/v1/store", content=f'{{"content": "x", "metadata": {nested(63)}}}'))


def test_a_refusal_names_the_field_and_stores_nothing(client):
    malformed, invalid, large = (422, "invalid_request"), (400, "invalid_value"), (413, "too_large")
    turn = {"role": "user", "content": "x"}
    cases = [
        ("/v1/store", {}, malformed, "content"),
        ("/v1/store", [], malformed, "object"),
        ("/v1/store", {"content": None}, malformed, "content"),
        ("/v1/store", {"content": "x", "level": True}, malformed, "level"),
        ("/v1/store", {"content": "x", "persistent": "true"}, malformed, "persistent"),
        ("/v1/store", {"content": "x", "supersedes": 3}, malformed, "supersedes"),
        ("/v1/store", {"content": " "}, invalid, "content"),
        ("/v1/store", {"content": "x", "level": 2}, invalid, "level"),
        ("/v1/store", {"content": "x", "stream": "a b"}, invalid, "stream"),
        ("/v1/store", {"content": "x", "source": ""}, invalid, "source"),
        ("/v1/store", {"content": "x", "valid_from": 10**30}, invalid, "valid_from"),
        ("/v1/store", {"content": "x", "agent_id": "a"}, invalid, "user_id"),
        ("/v1/store", {"content": "x" * 1_000_001}, large, "1,000,000"),
        ("/v1/store", {"content": "x", "metadata": {"a": "x" * 70_000}}, large, "64 KiB"),
        ("/v1/search", {"query": "x", "top_k": "5"}, malformed, "top_k"),
        ("/v1/search", {"query": "x", "top_k": 0}, invalid, "top_k must be between 1 and 1000"),
        ("/v1/search", {"query": "x", "limit": 3}, invalid, "top_k"),
        ("/v1/search", {"query": "x", "filters": {}}, invalid, "metadata"),
        ("/v1/search", {"query": "x", "run_id": "r"}, invalid, "stream"),
        ("/v1/search", {"query": "x", "metadata": {"a": {"gt": 1}}}, invalid, "metadata"),
        ("/v1/search", {"query": "x" * 32_001}, large, "32,000"),
        ("/v1/ingest", {"messages": []}, invalid, "messages"),
        ("/v1/ingest", {"messages": [{"content": "x"}, {"content": 1}]}, malformed, "messages[1].content"),
        ("/v1/ingest", {"messages": [{"content": "x", "role": "boss"}]}, invalid, "role"),
        ("/v1/ingest", {"messages": [{"content": "x"}] * 10_001}, large, "10,000"),
        ("/v1/ambient", {"scope": "s"}, invalid, "user_id"),
        ("/v1/ambient", {"user_id": "u"}, invalid, "scope"),
        ("/v1/ambient", {"user_id": "u", "scope": "s", "recent_turns": "x"}, invalid, "recent_turns"),
        ("/v1/ambient", {"user_id": "u", "scope": "s", "recent_turns": [turn] * 1_001}, large, "1,000"),
        ("/v1/purge-namespace", {"stream": "", "confirmed": True}, invalid, "stream"),
        ("/v1/purge-namespace", {"confirmed": True}, malformed, "stream"),
    ]
    for path, body, failure, named in cases:
        assert named in refused(client.post(path, json=body), *failure), (path, named)
    for path in (
        "/api/memories?limit=many",
        "/api/memories?metadata={",
        "/api/memories?metadata=null",
        "/v1/graph/entity/Ana",
    ):
        refused(client.get(path), 400, "invalid_value")
    assert ok(client.get("/v1/status"))["config_summary"]["rocksdb_keys"] == 0


def test_null_is_not_sent_and_unknown_fields_are_named(client):
    assert "warnings" not in ok(client.post("/v1/store", json={"content": "x", "level": None, "stream": None}))
    assert "warnings" not in ok(client.post("/v1/search", json={"query": "x", "limit": None}))
    body = {"messages": [{"content": "Hi", "id": None, "name": "Ana"}] * 2, "colour": 1}
    warnings = ok(client.post("/v1/ingest?stream=typo", json=body))["warnings"]
    assert [warning.split()[-1] for warning in warnings] == ["stream", "colour", "messages[].name"]


def test_a_whole_number_may_be_written_with_a_point(client):
    stored = ok(client.post("/v1/store", content='{"content": "x", "level": 1.0, "valid_from": 1.7e9}'))
    assert ok(client.get(f"/api/memories/{stored['id']}"))["valid_from"] == 1_700_000_000
    refused(client.post("/v1/search", json={"query": "x", "top_k": 1.5}), 422, "invalid_request")


def test_unknown_routes_and_methods_fail_in_the_same_shape(client):
    refused(client.get("/v1/nothing"), 404, "not_found")
    wrong = client.put("/api/memories/1")
    refused(wrong, 405, "method_not_allowed")
    assert wrong.headers["allow"] == "GET, PATCH, DELETE"


def test_a_large_body_is_refused_before_it_is_read(live_url):
    address = urlsplit(live_url)
    for path, size, limit in (
        ("/v1/store", 2**24, "16 MiB"),
        ("/mcp", 2**24, "16 MiB"),
        ("/v1/ingest", 2**26, "64 MiB"),
        ("/v1/import", 2**30, "1 GiB"),
    ):
        with socket.create_connection((address.hostname, address.port), timeout=10) as connection:
            connection.sendall(
                f"POST {path} HTTP/1.0\r\nHost: localhost\r\nContent-Length: {size + 1}\r\n\r\n".encode()
            )
            reply = connection.makefile().read()
        assert reply.startswith("HTTP/1.1 413")
        assert limit in reply
    refused(httpx2.post(f"{live_url}/v1/store", content=(b" " * 2**20 for _ in range(17))), 413, "too_large")


@pytest.mark.parametrize("path", ["/v1/ingest", "/v1/call/ingest", "/mcp"])
def test_a_body_of_millions_of_values_is_refused_in_little_memory(client, path):
    body = b'{"note": "\\\\", "messages": [%s{}]}' % (b"{}," * 2_000_000)
    tracemalloc.start()
    try:
        assert "500,000" in refused(client.post(path, content=body), 413, "too_large")
        assert tracemalloc.get_traced_memory()[1] < 5 * len(body)
    finally:
        tracemalloc.stop()


def test_punctuation_within_strings_counts_as_no_value(client):
    ok(client.post("/v1/search", json={"query": "x", "notes": ['\\", [{' * 200_000, "\\", ",,," * 200_000]}))


def test_endless_headers_are_cut_off(live_url):
    address, sent = urlsplit(live_url), 0
    with socket.create_connection((address.hostname, address.port), timeout=10) as connection:
        connection.sendall(b"GET /health HTTP/1.1\r\nHost: localhost\r\nNote: ")
        with suppress(ConnectionError):
            while sent < 2**26:
                sent += connection.send(b"x" * 2**16)
    assert sent < 2**26
    ok(httpx2.get(f"{live_url}/health"))


def test_rate_limits_and_outages_say_when_to_retry(open_client, monkeypatch):
    client = open_client(rate_limit={"enabled": True, "search_rpm": 1})
    ok(client.post("/v1/search", json={"query": "x"}))
    limited = client.post("/v1/search", json={"query": "x"})
    refused(limited, 429, "rate_limited")
    assert limited.headers["retry-after"] == "60"

    def down(*_, **__):
        raise Unavailable("the database is unavailable")

    assert ok(client.get("/ready")) == {"status": "ready"}
    monkeypatch.setattr(Memory, "status", down)
    refused(client.get("/ready"), 503, "unavailable")
    assert client.get("/ready").headers["retry-after"] == "1"
    ok(client.get("/health"))


def test_a_fault_shows_the_text_to_neither_caller_nor_log(client, monkeypatch, caplog):
    def broken(self, content, **_):
        raise KeyError(content)

    monkeypatch.setattr(Memory, "store", broken)
    with caplog.at_level(logging.ERROR):
        message = refused(client.post("/v1/store", json={"content": "Zorvath"}), 500, "internal_error")
    assert "KeyError" in caplog.text
    assert "Zorvath" not in message + caplog.text


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=12)
    | st.sampled_from(["2026-01-01", "\0", 10**40]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["content", "role", "a"]), inner),
    max_leaves=3,
)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_no_value_in_any_field_gives_a_server_error(client, data):
    valid = {
        "/v1/store": ("StoreRequest", {"content": "x"}),
        "/v1/search": ("SearchRequest", {"query": "x"}),
        "/v1/ingest": ("IngestRequest", {"messages": [{"content": "x"}]}),
        "/v1/ambient": ("AmbientRequest", {"user_id": "u", "scope": "s"}),
    }
    path = data.draw(st.sampled_from(list(valid)))
    schema, body = valid[path]
    fields = ok(client.get("/openapi.json"))["components"]["schemas"][schema]["properties"]
    body[data.draw(st.sampled_from(list(fields)))] = data.draw(VALUES)
    assert client.post(path, content=json.dumps(body)).status_code < 500
