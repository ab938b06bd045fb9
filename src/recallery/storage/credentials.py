"""API keys. Only the hash of a secret is kept."""

from typing import Any

from sqlalchemy import Connection, RowMapping, bindparam, insert, select, update

from recallery.storage.schema import credentials

c = credentials.c
_LIVE = select(credentials).where(c.revoked_at.is_(None))
_BY_SECRET = _LIVE.where(c.secret_hash == bindparam("secret_hash"))
_ANY = select(c.id).limit(1)


def by_secret(connection: Connection, secret_hash: bytes) -> RowMapping | None:
    return connection.execute(_BY_SECRET, {"secret_hash": secret_hash}).mappings().first()


def live(connection: Connection) -> list[RowMapping]:
    return list(connection.execute(_LIVE.order_by(c.created_at, c.id)).mappings())


def ever_made(connection: Connection) -> bool:
    return connection.execute(_ANY).first() is not None


def add(connection: Connection, values: dict[str, Any]) -> None:
    connection.execute(insert(credentials), values)


def revoke(connection: Connection, key_id: str, now: int) -> bool:
    revoking = update(credentials).where(c.id == key_id, c.revoked_at.is_(None)).values(revoked_at=now)
    return bool(connection.execute(revoking).rowcount)
