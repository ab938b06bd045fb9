"""The first reply to each idempotency key."""

from typing import Any

from sqlalchemy import Connection, delete, select

from recallery.storage.dialects import insert_or_skip
from recallery.storage.schema import replies


def find(connection: Connection, key: bytes, now: int) -> tuple[bytes, dict[str, Any]] | None:
    """The digest of the first request with this key, and its reply."""
    query = select(replies.c.request, replies.c.reply).where(replies.c.key == key, replies.c.expires_at > now)
    found = connection.execute(query).first()
    return (found.request, found.reply) if found else None


def keep(connection: Connection, key: bytes, request: bytes, reply: dict[str, Any], now: int, expires_at: int) -> bool:
    """False if another request took the key meanwhile."""
    connection.execute(delete(replies).where(replies.c.key == key, replies.c.expires_at <= now))
    values = {"key": key, "request": request, "reply": reply, "expires_at": expires_at}
    return connection.execute(insert_or_skip(connection, replies).returning(replies.c.key), values).first() is not None


def drop_expired(connection: Connection, now: int) -> int:
    return connection.execute(delete(replies).where(replies.c.expires_at <= now)).rowcount
