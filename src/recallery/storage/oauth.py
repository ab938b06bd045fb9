"""OAuth clients, and the codes and tokens that they were granted. Only the hash of a token is kept."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from recallery.storage.database import Database
from recallery.storage.prepared import Prepared
from recallery.storage.schema import credentials, oauth_clients, oauth_tokens

type Kind = Literal["code", "access", "refresh"]


@dataclass(frozen=True, slots=True)
class Token:
    token_hash: bytes
    kind: Kind
    grant_id: str
    client_id: str
    credential_id: str | None
    """None if the store was keyless."""
    credential_hash: bytes
    details: dict[str, Any]
    spent: bool
    expires_at: int


@dataclass(frozen=True, slots=True)
class Found:
    token: Token
    key: Sequence[Any] | None
    """The secret's hash, role, user and streams of the key that authorised it, while that key is live."""
    has_had_keys: bool


c, t, k = oauth_clients.c, oauth_tokens.c, credentials.c
_TOKEN = [t[item.name] for item in fields(Token)]
_ANY_KEY = select(credentials.alias().c.id).limit(1).scalar_subquery()
_FIND = Prepared(
    select(*_TOKEN, k.secret_hash, k.role, k.user_id, k.streams, _ANY_KEY)
    .select_from(oauth_tokens.outerjoin(credentials, (k.id == t.credential_id) & k.revoked_at.is_(None)))
    .where(t.token_hash == bindparam("hash"))
)


def client(connection: Connection, client_id: str) -> dict[str, Any] | None:
    found: dict[str, Any] | None = connection.scalar(select(c.info).where(c.id == client_id))
    return found


def add_client(connection: Connection, client_id: str, info: dict[str, Any], now: int) -> None:
    connection.execute(insert(oauth_clients), {"id": client_id, "info": info, "created_at": now})


def drop_unused_clients(connection: Connection, keep: int) -> None:
    """Of the clients that nobody ever approved, keep only the newest."""
    unused = c.used_at.is_(None)
    oldest = select(c.id).where(unused).order_by(c.created_at.desc(), c.id).offset(keep)
    connection.execute(delete(oauth_clients).where(unused, c.id.in_(oldest)))


def lock_client(connection: Connection, client_id: str, now: int) -> bool:
    """Mark a client as used, and make other changes to its grants wait for this transaction. False if it is gone.

    Without the lock, PostgreSQL would let the tokens of a refresh slip past a revocation that ran beside it.
    """
    return bool(connection.execute(update(oauth_clients).where(c.id == client_id).values(used_at=now)).rowcount)


def find(database: Database, token_hash: bytes) -> Found | None:
    """A token and all that decides whether it still holds, in one read."""
    if not (rows := database.fetch(_FIND, {"hash": token_hash})):
        return None
    *key, any_key = rows[0][len(_TOKEN) :]
    return Found(Token(*rows[0][: len(_TOKEN)]), None if key[0] is None else key, any_key is not None)


def add(connection: Connection, tokens: Sequence[Token]) -> None:
    connection.execute(insert(oauth_tokens), [asdict(token) for token in tokens])


def spend(connection: Connection, token_hash: bytes, keep_until: int) -> bool:
    """False if it was spent or revoked before. The row stays, so that a second use is recognised."""
    unspent = update(oauth_tokens).where(t.token_hash == token_hash, ~t.spent)
    return bool(connection.execute(unspent.values(spent=True, expires_at=keep_until)).rowcount)


def drop_token(connection: Connection, token_hash: bytes) -> None:
    connection.execute(delete(oauth_tokens).where(t.token_hash == token_hash))


def drop_grant(connection: Connection, grant_id: str) -> None:
    connection.execute(delete(oauth_tokens).where(t.grant_id == grant_id))
