"""A loopback server that speaks the chat and embedding parts of the OpenAI protocol.

with MockOpenAI() as mock:
    mock.script('{"facts": []}', Reply(status=429))  # the next two replies, in order
    mock.answer = lambda request: {"echo": request.data}  # every chat reply after those
    settings = {"base_url": mock.base_url, "model": "mock"}
"""

import json
import random
import re
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FOREVER = 3600


@dataclass(frozen=True)
class Reply:
    content: str | dict | None = None
    """The assistant's message; a dict is sent as JSON. None gives the usual answer to the request."""
    status: int = 200
    body: bytes | None = None
    """Sent in place of a well-formed body."""
    headers: dict = field(default_factory=dict)
    finish_reason: str = "stop"
    usage: tuple[int, int] | None = (100, 20)
    delay: float = 0
    trickle: bool = False
    """Send a space every few milliseconds and never finish."""


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def instructions(self):
        return self.body["messages"][0]["content"]

    @property
    def data(self):
        return json.loads(self.body["messages"][-1]["content"])


class MockOpenAI:
    """Texts that share words get similar vectors. Another `seed` stands for another model of the same size."""

    def __init__(self, *, dimensions=64, seed=0, port=0):
        self.dimensions = dimensions
        self.seed = seed
        self.delay = 0
        self.answer = lambda request: {}
        """Gives a chat reply (a str, dict or Reply) when none is scripted."""
        self.refuse = lambda request: None
        """May give a Reply for any request, ahead of the script."""
        self.requests = []
        self._script = deque()
        self._closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._server.mock = self
        self.port = self._server.server_port
        self.base_url = f"http://127.0.0.1:{self.port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def script(self, *replies):
        self._script.extend(replies)

    def vector(self, text):
        words = [random.Random(f"{self.seed} {word}") for word in set(re.findall(r"\w+", text.lower())) or {""}]
        return [sum(word.uniform(-1, 1) for word in words) for _ in range(self.dimensions)]

    def _reply(self, request):
        self.requests.append(request)
        route = request.path.partition("?")[0]
        if route not in ("/v1/chat/completions", "/v1/embeddings"):
            return Reply(status=404)
        with suppress(IndexError):
            return self.refuse(request) or _as_reply(self._script.popleft())
        return Reply() if route == "/v1/embeddings" else _as_reply(self.answer(request))

    def _body(self, request, reply):
        if reply.status != 200:
            # Like real servers, it quotes the key that it was sent.
            return {"error": {"message": f"refused for {request.headers.get('authorization')}", "type": "mock"}}
        if "input" in request.body:
            texts = request.body["input"]
            data = [
                {"object": "embedding", "index": index, "embedding": self.vector(text)}
                for index, text in enumerate([texts] if isinstance(texts, str) else texts)
            ]
            return {"object": "list", "data": data[::-1], "model": request.body["model"]}
        content = _as_reply(self.answer(request)).content if reply.content is None else reply.content
        message = {"role": "assistant", "content": content if isinstance(content, str) else json.dumps(content)}
        choice = {"index": 0, "message": message, "finish_reason": reply.finish_reason}
        body = {"id": "mock", "object": "chat.completion", "created": 0, "model": "mock", "choices": [choice]}
        if reply.usage:
            sent, made = reply.usage
            body["usage"] = {"prompt_tokens": sent, "completion_tokens": made, "total_tokens": sent + made}
        return body


def _as_reply(reply):
    return reply if isinstance(reply, Reply) else Reply(reply)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        mock = self.server.mock
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.path, headers, json.loads(self.rfile.read(int(headers["content-length"]))))
        reply = mock._reply(request)
        if mock._closing.wait(mock.delay + reply.delay):
            return
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in {"Content-Type": "application/json", **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            while reply.trickle and not mock._closing.wait(0.02):
                self.wfile.write(b" ")
            self.wfile.write(json.dumps(mock._body(request, reply)).encode() if reply.body is None else reply.body)

    def log_message(self, *_):
        pass
