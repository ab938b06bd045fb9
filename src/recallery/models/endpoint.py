"""What the clients of OpenAI-compatible endpoints share."""

import time
from collections.abc import Iterable

import httpx2

from recallery.errors import InvalidValue

_MAX_REPLY_BYTES = 32 * 2**20


def read_reply(chunks: Iterable[bytes], deadline: float) -> bytes:
    """Read a body that must end by `deadline`. HTTP timeouts bound each read, so a trickle never trips them."""
    body = bytearray()
    for chunk in chunks:
        body += chunk
        if time.monotonic() > deadline:
            raise httpx2.ReadTimeout("the reply did not end in time")
        if len(body) > _MAX_REPLY_BYTES:
            raise httpx2.ReadError("the reply is too large")
    return bytes(body)


def public_url(url: str) -> str:
    """The address without the parts that may hold a secret, fit for names and messages."""
    try:
        return str(httpx2.URL(url).copy_with(userinfo=b"", query=None, fragment=None)).rstrip("/")
    except httpx2.InvalidURL:
        raise InvalidValue("base_url is not a valid address; write it like http://localhost:11434/v1") from None


def advice(status: int, table: str) -> str:
    """What to do about an HTTP error. The reply's own text is never shown: servers quote keys and input in it."""
    if status in (401, 403):
        return f"HTTP {status}; check the key in RECALLERY_{table.upper()}_API_KEY"
    if status == 429 or status >= 500:
        return f"HTTP {status}; the server is busy or failing"
    if status in (400, 413, 422):
        return f"HTTP {status}; check {table}.model, and that the server gives it a large enough context"
    return f"HTTP {status}; check {table}.model, and that {table}.base_url ends as the server expects, often in /v1"
