"""The two commands, as real processes."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from urllib.parse import urlsplit

import anyio
import httpx2
import pytest
from mcp import Client, StdioServerParameters

from recallery import Unavailable
from recallery.server.run import listen
from recallery.settings import ServerSettings
from tests.server.support import ok, rpc

# As a chatty dependency would, this prints while the store opens and again at exit.
NOISY_STDIO = """
import atexit, logging, os, sys
logging.basicConfig(level=logging.DEBUG)
atexit.register(print, "goodbye")
sys.addaudithook(lambda event, _: event == "sqlite3.connect" and (print("hello"), os.write(1, b"raw")))
from recallery import load_settings
from recallery.server.stdio import serve_stdio
serve_stdio(load_settings(sys.argv[1]))
"""


def command(*arguments):
    return [sys.executable, "-m", "recallery", *map(str, arguments)]


def test_the_official_client_works_over_stdio_in_an_ascii_locale(data_dir):
    program, *arguments = command("mcp", "--data-dir", data_dir, "--stream", "shop")
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}

    async def talk():
        async with Client(StdioServerParameters(command=program, args=arguments, env=environment)) as client:
            await client.call_tool("memory_store", {"content": "Мой кот любит сметану"})
            return (await client.call_tool("memory_search", {"query": "СМЕТАНУ", "stream": "shop"})).content[0].text

    assert "] Мой кот любит сметану (" in anyio.run(talk)


def test_piped_requests_are_all_answered_and_nothing_else_reaches_stdout(data_dir):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        rpc("initialize", hello),
        {"jsonrpc": "2.0", "method": "notifications/initialized"},
        rpc("tools/call", {"name": "memory_store", "arguments": {"content": "My boat is Zorvath"}}) | {"id": 2},
    ]
    sent = "".join(f"{json.dumps(message)}\n" for message in messages)
    done = subprocess.run(
        [sys.executable, "-c", NOISY_STDIO, data_dir], input=sent, capture_output=True, text=True, timeout=60
    )
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    assert [reply["id"] for reply in replies] == [1, 2]
    assert replies[1]["result"]["content"][0]["text"].startswith("Stored")
    assert "hello" in done.stderr
    assert "Zorvath" not in done.stderr


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_lets_an_open_request_finish(data_dir, workers):
    arguments = command("serve", "--data-dir", data_dir, "--port", 0, "--workers", workers)
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            ok(httpx2.get(f"{url}/api/memories?user_id=Zorvath", timeout=60))
            assert "recallery_memories" in httpx2.get(f"{url}/metrics", timeout=60).text
            body = b'{"content": "Zorvath"}'
            with socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=60) as connection:
                head = (
                    b"POST /v1/store HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n"
                )
                connection.sendall(head % len(body))
                assert b"100 Continue" in connection.recv(100)
                server.send_signal(signal.SIGTERM)
                time.sleep(0.7)
                connection.sendall(body)
                assert '"status":"stored"' in connection.makefile().read()
            assert "Zorvath" not in "".join(server.communicate(timeout=60))
            assert server.returncode == 0
        finally:
            server.terminate()


def test_a_taken_port_is_a_clear_error():
    with listen(ServerSettings(port=0)) as taken, pytest.raises(Unavailable, match=r"already in use.*--port"):
        listen(ServerSettings(port=taken.getsockname()[1]))
