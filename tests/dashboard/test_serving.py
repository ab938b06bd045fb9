"""The dashboard's files and its own routes."""

import pytest
from starlette.testclient import TestClient

from recallery.server.app import create_app
from tests.server.support import LOCAL, TOKEN, bearer, ok, refused
from tests.support import at, said

pytestmark = pytest.mark.database("sqlite")


@pytest.fixture
def memory(open_memory):
    return open_memory(server={"auth_token": TOKEN})


@pytest.fixture
def client(memory):
    with TestClient(create_app(memory), base_url=LOCAL) as client:
        yield client


@pytest.mark.parametrize(("path", "media_type"), [("/", "text/html"), ("/dashboard/views/graph.js", "text/javascript")])
def test_files_need_no_key_and_come_under_a_strict_policy(client, path, media_type):
    reply = client.get(path)
    assert (reply.status_code, reply.headers["content-type"]) == (200, f"{media_type}; charset=utf-8")
    policy = dict(directive.split(" ", 1) for directive in reply.headers["content-security-policy"].split("; "))
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert set(policy.values()) == {"'none'", "'self'", "'script'"}
    assert client.get(path, headers={"If-None-Match": reply.headers["etag"]}).status_code == 304


@pytest.mark.parametrize("name", ["missing.js", "views", "files.py", "..%2Ffiles.py"])
def test_only_the_dashboards_own_files_are_served(client, name):
    refused(client.get(f"/dashboard/{name}"), 404, "not_found")


@pytest.mark.parametrize(
    ("method", "path", "sent"),
    [
        ("POST", "search", {"json": {"query": "cat", "stream": "bo"}}),
        ("POST", "ambient", {"json": {"hint": "cat", "stream": "bo"}}),
        ("GET", "facts", {"params": {"valid_at": 0, "stream": "bo"}}),
    ],
)
def test_its_routes_keep_to_the_callers_streams(client, memory, method, path, sent):
    key = memory.keys.create("ana", streams=["ana"])
    refused(client.request(method, f"/dashboard/{path}", **sent), 401, "unauthorized")
    refused(client.request(method, f"/dashboard/{path}", headers=bearer(key.secret), **sent), 403, "forbidden")


def test_the_facts_of_a_day_are_found_behind_many_messages(client, memory):
    old = memory.store("I live in Leeds", valid_from=at("2025-01-10")).id
    memory.store("I live in Glasgow", valid_from=at("2026-03-01"), supersedes=old)
    memory.ingest(said(*map(str, range(250))), date="2025-02-01", extract=False)

    def facts_on(day):
        page = ok(client.get("/dashboard/facts", params={"valid_at": at(day)}, headers=bearer(TOKEN)))
        return [item["content"] for item in page["items"]]

    assert [facts_on(day) for day in ("2024-12-01", "2025-06-01", "2026-03-01")] == [
        [],
        ["I live in Leeds"],
        ["I live in Glasgow"],
    ]
