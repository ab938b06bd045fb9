"""API keys. Only the hash of a secret is kept."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, RowMapping, bindparam, insert, select, update

from recallery.storage.database import Database
from recallery.storage.prepared import Prepared
from recallery.storage.schema import credentials

c = credentials.c
_LIVE = select(credentials).where(c.revoked_at.is_(None))
_BY_SECRET = Prepared(
    _LIVE.with_only_columns(c.id, c.role, c.user_id, c.streams, c.can_review).where(c.secret_hash == bindparam("hash"))
)
_ANY = Prepared(select(c.id).limit(1))


def by_secret(database: Database, secret_hash: bytes) -> Sequence[Any] | None:
    """The id, role, user, streams and right to review of the live key with this secret."""
    return next(iter(database.fetch(_BY_SECRET, {"hash": secret_hash})), None)


def live(connection: Connection) -> list[RowMapping]:
    return list(connection.execute(_LIVE.order_by(c.created_at, c.id)).mappings())


def ever_made(database: Database) -> bool:
    return bool(database.fetch(_ANY, {}))


def add(connection: Connection, values: dict[str, Any]) -> None:
    connection.execute(insert(credentials), values)


def revoke(connection: Connection, key_id: str, now: int) -> bool:
    revoking = update(credentials).where(c.id == key_id, c.revoked_at.is_(None)).values(revoked_at=now)
    return bool(connection.execute(revoking).rowcount)
