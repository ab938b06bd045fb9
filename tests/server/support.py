"""Helpers for tests that talk to the server."""

import threading
import time
from contextlib import contextmanager

import uvicorn

from recallery.server.app import create_app
from recallery.server.run import configuration, listen
from recallery.settings import ServerSettings

LOCAL = "http://127.0.0.1:3030"
TOKEN = "an-admin-token"


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def ok(response, status=200):
    assert response.status_code == status, response.text
    return response.json()


def refused(response, status, code):
    """Checks the error's shape and gives its message."""
    body = ok(response, status)
    assert body.keys() - {"status"} == {"error", "code"}
    assert body["code"] == code
    return body["error"]


def rpc(method, params=None):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}


def tool_result(client, name, *, path="/mcp", headers=None, **arguments):
    request = rpc("tools/call", {"name": name, "arguments": arguments})
    return ok(client.post(path, json=request, headers=headers))["result"]


def tool_text(client, name, **arguments):
    result = tool_result(client, name, **arguments)
    assert not result.get("isError"), result
    return result["content"][0]["text"]


@contextmanager
def serving(memory):
    """A real server on a free loopback port, in a thread. Gives its URL."""
    with listen(ServerSettings(port=0)) as listener:
        server = uvicorn.Server(configuration(create_app(memory)))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        while not server.started:
            assert thread.is_alive(), "the server did not start"
            time.sleep(0.005)
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()
