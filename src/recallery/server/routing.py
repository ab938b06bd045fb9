"""Turns plain functions into REST routes.

A handler is synchronous and asks for what it needs by parameter name:

- `memory`: the store with the caller's rights. A handler without it needs no credential; see `store`.
- `store`: the store with the owner's rights, for a route that is open to all.
- `body`, `query`: a `TypedDict`, read from the JSON body or the query string.
- `upload`: a temporary file that holds the body.
- `idempotency_key`, and the names in its path.

It returns a value of its annotated type, which is sent as JSON, or a `Response`. The credential check, parsing, the
handler and serialising share one trip to a thread.
"""

import inspect
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import IO, Any, TypedDict, Unpack, get_type_hints
from urllib.parse import unquote

from pydantic_core import to_jsonable_python
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from recallery.errors import InvalidValue, Unavailable
from recallery.memory import Memory
from recallery.server.calls import in_thread
from recallery.server.door import Door
from recallery.server.http import MAX_BODY, body_chunks, declared_length, json_reply, read_body
from recallery.server.shapes import Malformed, Nothing, Shape, read_json

# A larger body is read only once the credential has passed.
_READ_UNASKED = 64 * 1024
_NO_QUERY = Shape(Nothing, strict=False)


class Options(TypedDict, total=False):
    status: int
    max_body: int
    media_types: tuple[str, ...]
    """Of the reply, if the handler returns a `Response`."""
    refused: dict[str, str]
    malformed_is_400: bool
    inline: bool
    """The handler never waits, so it runs on the event loop."""


class Endpoint:
    def __init__(self, method: str, path: str, tag: str, handler: Callable[..., Any], options: Options) -> None:
        self.method, self.path, self.tag, self.handler, self.options = method, path, tag, handler, options
        self.wants = inspect.signature(handler).parameters.keys()
        hints = get_type_hints(handler)
        self.reply = hints["return"]
        self.body = Shape(hints["body"], strict=True, refused=options.get("refused")) if "body" in hints else None
        self.query = Shape(hints["query"], strict=False) if "query" in hints else None
        self.is_open = "memory" not in self.wants

    async def respond(self, door: Door, request: Request) -> Response:
        if self.options.get("inline"):
            return self._answer(door, None, request, b"")
        length, limit = declared_length(request), self.options.get("max_body", MAX_BODY)
        memory = None
        if not self.is_open and (length is None or length > _READ_UNASKED):
            memory = await in_thread(door.admit, request.headers)
        if "upload" in self.wants:
            # The text is not redacted yet. This file has no name, so not even a kill leaves it behind.
            with tempfile.TemporaryFile() as upload:
                await _spool(request, limit, upload)
                return await in_thread(self._answer, door, memory, request, upload)
        body = await read_body(request, limit) if length != 0 and not self.is_open else b""
        return await in_thread(self._answer, door, memory, request, body)

    def _answer(self, door: Door, memory: Memory | None, request: Request, sent: bytes | IO[bytes]) -> Response:
        given: dict[str, Any] = {name: unquote(value) for name, value in request.path_params.items()}
        if not self.is_open:
            given["memory"] = memory or door.admit(request.headers)
        elif "store" in self.wants:
            given["store"] = door.memory
        if "idempotency_key" in self.wants:
            given["idempotency_key"] = request.headers.get("idempotency-key")
        warnings: list[str] = []
        if self.query:
            given["query"] = _read(self.query, dict(request.query_params), warnings, is_400=True)
        elif request.scope["query_string"] and not self.is_open:
            _NO_QUERY.read(dict(request.query_params), warnings)
        if not isinstance(sent, bytes):
            given["upload"] = sent
        elif self.body:
            given["body"] = _read(self.body, read_json(sent), warnings, is_400="malformed_is_400" in self.options)

        reply = self.handler(**given)
        if isinstance(reply, Response):
            return reply
        if warnings and isinstance(reply := to_jsonable_python(reply), dict):
            reply["warnings"] = [*warnings, *reply.get("warnings", ())]
        return json_reply(reply, self.options.get("status", 200))


@dataclass(frozen=True, slots=True)
class Routes:
    """The endpoints under one heading of the API's description."""

    tag: str
    endpoints: list[Endpoint] = field(default_factory=list)

    def __call__[F: Callable[..., Any]](self, method: str, path: str, **options: Unpack[Options]) -> Callable[[F], F]:
        def register(handler: F) -> F:
            self.endpoints.append(Endpoint(method, path, self.tag, handler, options))
            return handler

        return register


@dataclass(frozen=True, slots=True)
class _Resource:
    """The endpoints of one path, by method."""

    door: Door
    methods: dict[str, Endpoint]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        endpoint = self.methods.get("GET" if scope["method"] == "HEAD" else scope["method"])
        if endpoint is None:
            raise HTTPException(405, headers={"Allow": ", ".join(self.methods)})
        response = await endpoint.respond(self.door, Request(scope, receive))
        await response(scope, receive, send)


def mounted(door: Door, endpoints: Sequence[Endpoint]) -> list[Route]:
    by_path: dict[str, dict[str, Endpoint]] = {}
    for endpoint in endpoints:
        by_path.setdefault(endpoint.path, {})[endpoint.method] = endpoint
    return [Route(path, _Resource(door, methods)) for path, methods in by_path.items()]


def _read(shape: Shape, sent: object, warnings: list[str], *, is_400: bool) -> dict[str, Any]:
    try:
        return shape.read(sent, warnings)
    except Malformed as error:
        raise InvalidValue(str(error)) if is_400 else error from None


async def _spool(request: Request, limit: int, file: IO[bytes]) -> None:
    try:
        async for chunk in body_chunks(request, limit):
            await in_thread(file.write, chunk)
        await in_thread(file.seek, 0)
    except OSError as error:
        raise Unavailable(f"the upload cannot be kept in the temporary folder: {error.strerror}") from error
