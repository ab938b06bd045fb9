"""The ASGI application."""

import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import cache
from typing import Any

from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route, Router
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from recallery.memory import Memory
from recallery.server import metrics, openapi
from recallery.server.calls import in_thread, presentable
from recallery.server.dashboard import dashboard_routes
from recallery.server.door import Door
from recallery.server.http import error_reply, json_reply
from recallery.server.mcp.http import McpEndpoint
from recallery.server.oauth import oauth_routes
from recallery.server.rest import ENDPOINTS
from recallery.server.routing import Routes, mounted

_route = Routes("Status")


@_route("GET", "/openapi.json")
@cache
def describe_api() -> dict[str, Any]:
    """This document."""
    return openapi.describe([*ENDPOINTS, *_route.endpoints])


def create_app(memory: Memory, *, on_shutdown: Callable[[], None] = lambda: None) -> ASGIApp:
    """Serve a store over REST and MCP. Closing the store is left to whoever opened it."""

    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        yield
        await in_thread(on_shutdown)

    door = Door(memory)
    mcp = McpEndpoint(door)
    # Routes that are not REST, such as pages, join this list as ordinary Starlette routes.
    routes: list[BaseRoute] = [*mounted(door, [*ENDPOINTS, *_route.endpoints]), Route("/mcp", mcp), Route("/mcp/", mcp)]
    routes += dashboard_routes(door)
    routes += oauth_routes(door)
    app: ASGIApp = _Edge(door, Router(routes, redirect_slashes=False, default=_no_route, lifespan=lifespan))
    if origins := memory.settings.server.allowed_origins:
        app = CORSMiddleware(
            app,
            allow_origins=[origin.rstrip("/").lower() for origin in origins],
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Retry-After", "WWW-Authenticate"],
        )
    return app


class _Edge:
    """What every request passes through: the keyless checks, the error shape and the metrics."""

    def __init__(self, door: Door, router: Router) -> None:
        self._door = door
        self._router = router

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["app"] = self  # With this key set, Starlette raises its refusals instead of answering in plain text.
        if scope["type"] != "http":
            return await self._router(scope, receive, send)
        started, status = time.perf_counter(), 0

        async def note_status(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-content-type-options", b"nosniff")]
            await send(message)

        # Routes match the path as it was sent, so that an id may hold an escaped slash.
        if b"%" in (raw_path := scope.get("raw_path") or b""):
            scope["path"] = raw_path.decode("latin-1")
        try:
            await self._door.screen(Request(scope))
            await self._router(scope, receive, note_status)
        except ClientDisconnect:
            return None
        except Exception as error:
            failure = _failure(error)
            # Once a reply has begun, returning breaks the connection, so that half of it cannot pass for the whole.
            if not status:
                await failure(scope, receive, note_status)
        route = getattr(scope.get("route"), "path", "unknown")
        return metrics.count_request(route, scope["method"], status, time.perf_counter() - started)


def _failure(error: Exception) -> Response:
    if not isinstance(error, HTTPException):
        return error_reply(presentable(error))
    message, code = {
        404: ("there is no such route; /openapi.json lists them", "not_found"),
        405: ("this route does not take that method", "method_not_allowed"),
    }.get(error.status_code, (error.detail, "invalid_value"))
    return json_reply({"error": message, "code": code}, error.status_code, error.headers)


async def _no_route(scope: Scope, receive: Receive, send: Send) -> None:
    raise HTTPException(404)
