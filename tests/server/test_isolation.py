"""Every route, library method and tool that is served, aimed at one user's data by callers with no right to it."""

import json
from itertools import product

import pytest

from recallery.remote import METHODS
from recallery.server.dashboard.api import route as dashboard
from recallery.server.openapi import describe
from recallery.server.rest.library import arguments_of
from tests.server.support import TOKEN, bearer, ok, rpc

MARK = "Zorvath"
OPEN = {"/health", "/ready", "/openapi.json", "/dashboard/access"}
ANY = {"string": "boat", "integer": 1, "number": 1, "boolean": True, "array": [], "object": {}}


@pytest.fixture
def memory(open_memory):
    return open_memory(server={"auth_token": TOKEN}, scheduler={"enabled": False})


@pytest.fixture
def aims(memory):
    """Ana's data, as the values of the fields that would reach it. Each aim gets there by another way."""
    key = memory.keys.create("ana", user_id="ana", streams=["ana"])
    owns = {"subject": "Boat", "relation": "uses", "object": MARK}
    old = memory.store(f"My boat is called {MARK}", stream="ana", user_id="ana", relations=[owns]).id
    new = memory.edit(old, content=f"My red boat is called {MARK}").id
    memory.ingest([{"content": f"The boat {MARK} leaks"}], stream="ana")
    [message] = memory.list(stream="ana", fact_type="message").items
    waiting, approved = (memory.review.propose("desk", "ana", f"User {verb} {MARK}") for verb in ("sails", "owns"))
    memory.review.approve(approved.id)
    memory.embed_missing()
    always = {"action": "approve", "messages": [{"content": "boat"}], "confirmed": True, "review": True}
    always |= {"query": "boat", "hint": "boat", "valid_at": memory.now()}

    def by_id(memory_id, **more):
        return always | dict.fromkeys(("id", "memory_id", "chunk_id", "supersedes", "key_id"), memory_id) | more

    return [
        always | {"stream": "ana", "scope": "ana", "user_id": "ana"},
        always | {"streams": ["ana"], "user_id": "ana"},
        always | {"agent_id": "desk", "user_id": "ana"},
        always | {"stream": approved.stream, "scope": approved.stream, "user_id": "ana"},
        *(by_id(each) for each in (old, new, message.id, waiting.id, approved.id, key.id)),
        by_id(new, stream="ana", erase=True),
    ]


def snapshot(memory):
    streams = [each for each in memory.streams() if each.id != "bob" and each.user_id != "bob"]
    records = [memory.list(stream=each.id, status="all").items for each in streams]
    for record in (record for found in records for record in found):
        record.access_count = record.last_used_at = record.importance = None if record.importance < 1.5 else 1.5
    return streams, records, memory.keys.list(), memory.review.settings("desk"), memory.upkeep.workers().paused


def filled(schema, aim):
    """The fields that the aim has a value for, and something plausible in each other required one."""
    return {
        name: aim[name] if name in aim else ANY[field.get("type", "string")]
        for name, field in schema.get("properties", {}).items()
        if name in aim or name in schema.get("required", ())
    }


def route_requests(document, aims):
    for (path, methods), aim in product(document["paths"].items(), aims):
        for method, operation in methods.items():
            assert (not operation["security"]) == (path in OPEN), path
            given = {"path": {}, "query": {}, "header": {}}
            for each in operation["parameters"]:
                if each["required"] or each["name"] in aim:
                    given[each["in"]][each["name"]] = aim.get(each["name"], "boat")
            body = None
            if content := operation.get("requestBody", {}).get("content"):
                schema = content.get("application/json", {}).get("schema", {})
                schema = document["components"]["schemas"].get(schema.get("$ref", "").rpartition("/")[2], schema)
                body = filled(schema, aim) if "properties" in schema else {"content": "boat", "source_stream": "ana"}
            request = {"method": method, "url": path.format(**given["path"]), "params": given["query"], "json": body}
            yield path, request


def method_requests(aims):
    for name in METHODS:
        schema = arguments_of(name).adapter.json_schema()
        for aim in aims:
            yield name, {"method": "post", "url": f"/v1/call/{name}", "json": {"arguments": filled(schema, aim)}}


def tool_requests(client, aims):
    tools = ok(client.post("/mcp", json=rpc("tools/list"), headers=bearer(TOKEN)))["result"]["tools"]
    for tool, aim in product(tools, aims):
        call = rpc("tools/call", {"name": tool["name"], "arguments": filled(tool["inputSchema"], aim)})
        yield tool["name"], {"method": "post", "url": "/mcp", "json": call}


def attempts(client, aims):
    """Each as the name of a route, method or tool and the arguments of a request, without repeats."""
    found = [
        *route_requests(ok(client.get("/openapi.json")), aims),
        *route_requests(describe(dashboard.endpoints), aims),
        *method_requests(aims),
        *tool_requests(client, aims),
    ]
    return {json.dumps(request): (name, request) for name, request in found}.values()


def test_nothing_is_disclosed_or_changed(client, memory, aims):
    other = bearer(memory.keys.create("bob", user_id="bob", streams=["bob"]).secret)
    reader = bearer(memory.keys.create("viewer", role="reader", user_id="ana", streams=["ana"]).secret)
    before, seen_by_reader, without_key = snapshot(memory), set(), {}
    for name, request in attempts(client, aims):
        if (door := (name, request["method"])) not in without_key:
            without_key[door] = client.request(**request)
        anonymous = without_key[door]
        stranger, viewer = (client.request(**request, headers=each) for each in (other, reader))
        assert anonymous.status_code == (200 if name in OPEN else 401), request
        assert MARK.lower() not in (anonymous.text + stranger.text).lower(), request
        assert max(stranger.status_code, viewer.status_code) < 500, request
        assert viewer.status_code != 422, f"it was not even tried: {request}"
        if name.startswith("/admin/") or name == "/metrics":
            assert stranger.status_code == viewer.status_code == 403, request
        if MARK in viewer.text:
            seen_by_reader.add(name)
    assert snapshot(memory) == before
    # The same requests do reach the data for someone who may read it, so the silence above means something.
    assert seen_by_reader >= {"/v1/search", "/v1/export", "/api/memories/{id}", "/memory-approvals/pending"}
    assert seen_by_reader >= {"/dashboard/search", "/dashboard/facts", "memory_search", "memory_history"}
    assert seen_by_reader >= {"search", "get", "conversation", "graph.entity", "prompts.context", "review.pending"}
