"""Real `recallery` processes on loopback, for benchmarks and for tests of several nodes."""

import http.client
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit


def forget_settings() -> None:
    """Settings in the environment would point a benchmark at a real store."""
    for name in [name for name in os.environ if name.startswith(("RECALLERY_", "LOOMEM_"))]:
        del os.environ[name]


def command(*arguments: object, data_dir: Path) -> list[str]:
    return [sys.executable, "-m", "recallery", *map(str, arguments), "--data-dir", str(data_dir)]


class Connection:
    """A bare keep-alive connection, which adds less to a timing than a full client would."""

    def __init__(self, url: str, key: str | None = None) -> None:
        self._http = http.client.HTTPConnection(urlsplit(url).netloc, timeout=120)
        self._headers = {"Content-Type": "application/json", **({"Authorization": f"Bearer {key}"} if key else {})}

    def send(self, verb: str, path: str, body: object = None) -> tuple[int, bytes]:
        try:
            self._http.request(verb, path, None if body is None else json.dumps(body).encode(), self._headers)
            reply = self._http.getresponse()
            return reply.status, reply.read()
        except OSError, http.client.HTTPException:
            self._http.close()
            raise

    def ask(self, verb: str, path: str, body: object = None) -> Any:
        status, reply = self.send(verb, path, body)
        assert status == 200, (path, status, reply)
        return json.loads(reply)

    def tool(self, name: str, **arguments: object) -> str:
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        result = self.ask("POST", "/mcp", call)["result"]
        assert not result.get("isError"), result
        text: str = result["content"][0]["text"]
        return text

    def close(self) -> None:
        self._http.close()


class Node:
    """One `recallery serve` on a free port."""

    def __init__(self, data_dir: Path, *options: object) -> None:
        self._command = command("serve", "--port", 0, *options, data_dir=data_dir)
        self.launch()

    def launch(self) -> None:
        self.process = subprocess.Popen(self._command, stdout=subprocess.PIPE, text=True)
        self.url = ""

    def wait(self, *, for_model: bool = True) -> Self:
        """Until it answers, and with `for_model` until searches are by meaning too."""
        assert self.process.stdout is not None
        announced = self.process.stdout.readline()
        assert "http://" in announced, "the server did not start"
        self.url = announced[announced.index("http://") :].split()[0]
        connection = Connection(self.url, os.environ.get("RECALLERY_AUTH_TOKEN"))
        for _ in range(1200):
            if not for_model or set(connection.ask("POST", "/v1/call/status")["result"]["models"].values()) == {
                "ready"
            }:
                break
            time.sleep(0.1)
        connection.close()
        return self

    def resident_mb(self) -> float:
        size = subprocess.run(["ps", "-o", "rss=", "-p", str(self.process.pid)], capture_output=True, check=True)
        return int(size.stdout) * 1024 / 1e6

    def kill(self) -> None:
        self.process.kill()
        self.process.communicate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()
        assert self.process.stdout is not None
        self.process.stdout.close()
