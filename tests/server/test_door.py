"""Credentials, and what a server with no key refuses."""

import pytest

from recallery import InvalidValue
from recallery.server.door import refuse_exposure
from recallery.settings import ServerSettings
from tests.server.support import TOKEN, bearer, ok, refused, rpc

pytestmark = pytest.mark.database("sqlite")


def pair(key_id, secret):
    return {"x-api-key": key_id, "x-api-secret": secret}


def test_either_spelling_of_a_credential_works_until_it_is_revoked(open_client):
    client, admin = open_client(server={"auth_token": TOKEN}), bearer(TOKEN)
    key = ok(client.post("/admin/keys", json={"name": "ana", "streams": ["ana"]}, headers=admin))
    own = pair(key["id"], key["secret"])
    for headers in (bearer(key["secret"]), own, own | bearer(key["secret"])):
        assert ok(client.get("/v1/whoami", headers=headers))["role"] == "Writer"
    assert ok(client.get("/v1/whoami", headers=pair("admin", TOKEN)))["is_admin"]
    assert key["secret"] not in str(ok(client.get("/admin/keys", headers=admin)))
    for headers in (
        {},
        bearer("no"),
        {"x-api-key": "admin"} | admin,
        {"x-api-secret": TOKEN},
        pair("admin", key["secret"]),
        own | admin,
    ):
        response = client.get("/v1/whoami", headers=headers)
        refused(response, 401, "unauthorized")
        assert response.headers["www-authenticate"] == "Bearer"
    ok(client.delete(f"/admin/keys/{key['id']}", headers=admin))
    refused(client.get("/v1/whoami", headers=own), 401, "unauthorized")


def test_a_key_made_by_another_process_ends_keyless_access(client, open_memory):
    assert ok(client.get("/v1/whoami", headers=bearer("anything")))["is_admin"]
    key = open_memory().keys.create("owner", role="admin")
    refused(client.get("/v1/whoami"), 401, "unauthorized")
    ok(client.get("/v1/whoami", headers=bearer(key.secret) | {"host": "memory.example", "x-forwarded-for": "10.0.0.1"}))


def test_a_keyless_server_refuses_proxies_foreign_hosts_and_foreign_pages(client):
    strangers = [
        *({name: "x"} for name in ("forwarded", "x-forwarded-for", "x-forwarded-proto")),
        *({"host": host} for host in ("memory.example", "localhost.example", "127.0.0.1.example", "a@localhost", "[")),
        *({"origin": page} for page in ("http://127.0.0.1:8000", "http://localhost", "https://a.example", "null", "")),
    ]
    for headers in strangers:
        for path in ("/v1/store", "/mcp", "/health"):
            response = client.post(path, json={"content": "x"}, headers=headers)
            assert "RECALLERY_AUTH_TOKEN" in refused(response, 403, "forbidden"), headers
    for headers in (
        {"host": "LOCALHOST:1"},
        {"host": "[::1]:3030"},
        {"host": "10.0.0.5"},
        {"origin": "http://127.0.0.1:3030"},
    ):
        assert ok(client.get("/api/memories", headers=headers))["items"] == []


def test_configured_hosts_and_origins_are_let_in(open_client):
    page = "https://app.example"
    client = open_client(server={"allowed_hosts": ["nas"], "allowed_origins": [f"{page}/"], "allow_unauth": True})
    response = client.get("/v1/whoami", headers={"host": "nas:3030", "origin": page, "x-forwarded-for": "10.0.0.1"})
    assert (response.status_code, response.headers["access-control-allow-origin"]) == (200, page)
    asking = {"access-control-request-method": "POST", "access-control-request-headers": "authorization"}
    assert client.options("/v1/store", headers=asking | {"origin": page}).status_code == 200
    assert (
        "access-control-allow-origin"
        not in client.options("/v1/store", headers=asking | {"origin": "https://b.example"}).headers
    )
    refused(client.get("/v1/whoami", headers={"origin": "https://b.example"}), 403, "forbidden")


def test_mcp_behind_a_proxy_points_to_the_public_url(open_client):
    client = open_client(server={"auth_token": TOKEN, "public_url": "https://memory.example/"})
    proxied = {"host": "memory.example", "x-forwarded-proto": "https"}
    for path in ("/mcp", "/mcp/"):
        response = client.post(path, json=rpc("ping"), headers=proxied, follow_redirects=False)
        refused(response, 401, "unauthorized")
        metadata = "https://memory.example/.well-known/oauth-protected-resource"
        assert response.headers["www-authenticate"] == f'Bearer resource_metadata="{metadata}"'
        ok(client.post(path, json=rpc("ping"), headers=proxied | bearer(TOKEN), follow_redirects=False))


def test_a_keyless_server_may_only_start_on_loopback():
    for exposed in ({"host": "0.0.0.0"}, {"host": "::"}, {"host": ""}, {"public_url": "https://memory.example"}):
        with pytest.raises(InvalidValue, match="RECALLERY_AUTH_TOKEN"):
            refuse_exposure(ServerSettings(**exposed))
        refuse_exposure(ServerSettings(**exposed, allow_unauth=True))
    refuse_exposure(ServerSettings(host="::1", public_url="http://localhost:8080"))
