"""Calling the synchronous library from an event loop."""

import asyncio
import logging
import traceback
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor

from recallery.errors import RecalleryError

log = logging.getLogger("recallery.server")

# Enough threads that writers who wait their turn leave room for searches. They start only when needed.
_THREADS = ThreadPoolExecutor(64, "recallery-request")


def in_thread[T, *Args](function: Callable[[*Args], T], *args: *Args) -> Awaitable[T]:
    return asyncio.get_running_loop().run_in_executor(_THREADS, function, *args)


def presentable(error: Exception) -> RecalleryError:
    """The error to show a caller. A fault of ours is logged without its message, which could quote a memory."""
    if isinstance(error, RecalleryError):
        return error
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("a request failed with %s\n%s", type(error).__qualname__, frames.rstrip())
    return RecalleryError("the server met an unexpected error; its log says where", code="internal_error")


def configure_logging() -> None:
    """Log to stderr, unless the host program has its own set-up."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    # The SDK quotes the messages that it refuses or handles, and its callers are told of every failure anyway.
    logging.getLogger("mcp").setLevel(logging.CRITICAL)
