"""Runs the HTTP server."""

import contextlib
import os
import signal
import socket
import tempfile
from functools import partial
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol
from uvicorn.supervisors import Multiprocess

from recallery import checks
from recallery.errors import Unavailable
from recallery.memory import Memory
from recallery.server.app import create_app
from recallery.server.calls import configure_logging
from recallery.server.door import refuse_exposure
from recallery.server.http import MIB
from recallery.server.metrics import SHARED_FOLDER
from recallery.settings import ServerSettings, Settings

_GRACE_SECS = 30


def serve(settings: Settings, workers: int = 1) -> None:
    """Serve until SIGINT or SIGTERM, then finish the open requests and close the store."""
    checks.between(workers, "workers", 1, 256)
    configure_logging()
    # A start that is refused has not begun any background work, nor ended a pause that another server keeps to.
    with Memory(settings=settings) as memory:
        if memory.is_keyless():
            refuse_exposure(settings.server)
    config = configuration(partial(_open_app, settings), factory=True, workers=workers)
    with listen(settings.server) as listener, contextlib.suppress(KeyboardInterrupt):
        # Uvicorn raises the signal again after its shutdown. This makes that a clean exit, as it is for Ctrl+C.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        if workers == 1:
            config.load()
            _announce(settings, listener)
            uvicorn.Server(config).run([listener])
        else:
            with tempfile.TemporaryDirectory(prefix="recallery-metrics-") as counts:
                os.environ[SHARED_FOLDER] = counts
                _announce(settings, listener)
                Multiprocess(config, [listener]).run()


class _BoundedHead(HttpToolsProtocol):
    """The parser would keep headers of any size, before anyone has shown a key."""

    _head: int | None = None
    """The bytes received while a request's head is unfinished."""

    def on_message_begin(self) -> None:
        self._head = 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head = None
        super().on_headers_complete()

    def data_received(self, data: bytes | memoryview) -> None:
        super().data_received(data)
        if self._head is not None:
            self._head += len(data)
            if self._head > MIB:
                self.send_400_response("The URL and headers must be at most 1 MiB.")


def configuration(app: Any, **more: Any) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        # An access log would hold query strings, and proxy headers are anyone's to send.
        access_log=False,
        proxy_headers=False,
        server_header=False,
        log_config=None,
        log_level="warning",
        http=_BoundedHead,
        ws="none",
        # Longer than clients and proxies keep an idle connection, so that they never reuse one as it closes.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_GRACE_SECS,
        timeout_worker_healthcheck=_GRACE_SECS,
        **more,
    )


def listen(settings: ServerSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown host"
        raise Unavailable(
            f"cannot listen on {settings.host} port {settings.port}: {cause}; choose another --host or --port"
        ) from None
    # Accepted connections inherit this. Without it a reply's body can wait 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _open_app(settings: Settings) -> ASGIApp:
    configure_logging()
    memory = Memory(settings=settings, serving=True)
    return create_app(memory, on_shutdown=memory.close)


def _announce(settings: Settings, listener: socket.socket) -> None:
    host = settings.server.host
    print(f"Recallery is at http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}", flush=True)
