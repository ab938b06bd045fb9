"""MCP over standard input and output."""

import os
import sys
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, TextIO

import anyio

from recallery import checks
from recallery.errors import RecalleryError
from recallery.server.calls import configure_logging, log
from recallery.settings import Settings

if TYPE_CHECKING:
    from recallery.memory import Memory


def serve_stdio(settings: Settings, stream: str | None = None) -> None:
    """Serve one client until it closes standard input.

    `stream` is a project's stream: the default for writes, and searched together with the personal one.
    """
    project = None if stream is None else checks.stream_id(stream)
    wire = _claim_stdout()
    configure_logging()
    store = _Store(settings)
    try:
        with suppress(KeyboardInterrupt):
            anyio.run(_serve, store, project, wire)
    finally:
        store.close()


class _Store:
    """Opens the store beside the handshake. If that fails, each tool call tries again and reports why."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._memory: Memory | None = None
        self._lock = threading.Lock()

    def get(self) -> Memory:
        with self._lock:
            if self._memory is None:
                from recallery.memory import Memory

                self._memory = Memory(settings=self._settings, serving=True)
            return self._memory

    def open_early(self) -> None:
        try:
            self.get()
        except RecalleryError as error:
            log.error("%s", error)

    def close(self) -> None:
        with self._lock:
            if self._memory is not None:
                self._memory.close()


async def _serve(store: _Store, project: str | None, wire: TextIO) -> None:
    from mcp.server.stdio import stdio_server

    from recallery.server.mcp.protocol import build_server, serve_to_the_end
    from recallery.server.mcp.toolkit import Session

    server = build_server(lambda _: Session(store.get(), project))
    async with stdio_server(stdout=anyio.wrap_file(wire)) as (reading, writing), anyio.create_task_group() as tasks:
        tasks.start_soon(anyio.to_thread.run_sync, store.open_early)
        await serve_to_the_end(server, reading, writing)


def _claim_stdout() -> TextIO:
    """From here until the process ends, whatever anyone else prints goes to stderr."""
    wire = os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return wire
