"""OAuth grants. A grant is one sign-in: its code, and every access and refresh token that follows from it."""

import secrets
import threading
from dataclasses import dataclass
from typing import Any

from recallery import checks
from recallery.access import keys
from recallery.access.keys import Authority, Granted, hash_secret
from recallery.access.rates import Window
from recallery.core import Core
from recallery.errors import InvalidValue, Unauthorized
from recallery.records import DAY
from recallery.storage import oauth
from recallery.storage.oauth import Kind, Token

LIFETIME_SECS: dict[Kind, int] = {"code": 600, "access": 3600, "refresh": 30 * DAY}
MAX_UNUSED_CLIENTS = 1000
PER_MINUTE = 20
UNKNOWN_CLIENT = "this client is not registered; remove the server from the app and add it again"

_PREFIXES: dict[Kind, str] = {"code": "rcl_AC", "access": keys.ACCESS_PREFIX, "refresh": "rcl_RT"}


@dataclass(frozen=True, slots=True)
class Pair:
    access_token: str
    refresh_token: str


class Grants:
    """What the OAuth routes do to the store. Their callers have no credential yet, so there is no gate here."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._registrations = Window(PER_MINUTE, "registrations")
        self._wrong_keys = Window(PER_MINUTE, "wrong keys")
        self._trying_key = threading.Lock()

    def count_registration(self, address: str) -> None:
        self._registrations.spend(address, self._core.now())

    def register(self, client_id: str, metadata: dict[str, Any], secret: str | None) -> int:
        """Keep a client, and give the time. Anyone may register, so the oldest that were never approved make room."""
        now = self._core.now()
        info = {"metadata": metadata, "secret_hash": secret and hash_secret(secret).hex()}
        with self._core.database.write() as connection:
            oauth.drop_unused_clients(connection, keep=MAX_UNUSED_CLIENTS - 1)
            oauth.add_client(connection, client_id, info, now)
        return now

    def client(self, client_id: str) -> dict[str, Any] | None:
        """What a client said of itself when it registered."""
        return (self._info(client_id) or {}).get("metadata")

    def proven_client(self, client_id: str, secret: str) -> dict[str, Any] | None:
        """The same, but for a client that has a secret only if this is it."""
        info = self._info(client_id)
        if info is None or info["secret_hash"] not in (None, hash_secret(secret).hex()):
            return None
        metadata: dict[str, Any] = info["metadata"]
        return metadata

    def approve(self, client_id: str, api_key: str, address: str, resource: str, asked: dict[str, Any]) -> str:
        """Begin a grant on the authority of a key, and give its code. `asked` comes back as the token's details."""
        authority = self._authority(api_key, address)
        code, token = self._mint("code", secrets.token_hex(16), client_id, authority, asked | {"resource": resource})
        with self._core.database.write() as connection:
            if not oauth.lock_client(connection, client_id, self._core.now()):
                raise InvalidValue(UNKNOWN_CLIENT)
            oauth.add(connection, [token])
        return code

    def find(self, secret: str, kind: Kind) -> Granted | None:
        """A code or token that has not lapsed. It may be spent: `exchange` deals with that."""
        return keys.granted(self._core, secret, kind)

    def exchange(self, granted: Granted) -> Pair | None:
        """Spend a code or refresh token. A second use means that someone has a copy, so it ends the whole grant."""
        old, now = granted.token, self._core.now()
        grant = old.grant_id, old.client_id, granted.authority, old.details
        (access, access_row), (refresh, refresh_row) = self._mint("access", *grant), self._mint("refresh", *grant)
        with self._core.database.write() as connection:
            oauth.lock_client(connection, old.client_id, now)
            if not oauth.spend(connection, old.token_hash, keep_until=refresh_row.expires_at):
                oauth.drop_grant(connection, old.grant_id)
                return None
            oauth.add(connection, [access_row, refresh_row])
        return Pair(access, refresh)

    def revoke(self, token: Token) -> None:
        """End an access token, or a refresh token and with it the whole grant."""
        with self._core.database.write() as connection:
            oauth.lock_client(connection, token.client_id, self._core.now())
            if token.kind == "access":
                oauth.drop_token(connection, token.token_hash)
            else:
                oauth.drop_grant(connection, token.grant_id)

    def _info(self, client_id: str) -> dict[str, Any] | None:
        if checks.UNSTORABLE.search(client_id):
            return None
        with self._core.database.read() as connection:
            return oauth.client(connection, client_id)

    def _authority(self, api_key: str, address: str) -> Authority:
        """Only a key will do. If an access token could approve, a grant could outlive its own revocation."""
        if keys.is_keyless(self._core):
            return keys.KEYLESS
        secret_hash, now = hash_secret(api_key), self._core.now()
        # One at a time, or a burst of guesses would all pass the limit before the first was counted.
        with self._trying_key:
            self._wrong_keys.check(address, now)
            if (caller := keys.caller_with(self._core, secret_hash)) is None:
                self._wrong_keys.spend(address, now)
                raise Unauthorized("that key is wrong or has been revoked")
        return Authority(caller.id, secret_hash)

    def _mint(
        self, kind: Kind, grant_id: str, client_id: str, authority: Authority, details: dict[str, Any]
    ) -> tuple[str, Token]:
        secret = keys.new_secret(_PREFIXES[kind])
        return secret, Token(
            token_hash=hash_secret(secret),
            kind=kind,
            grant_id=grant_id,
            client_id=client_id,
            credential_id=authority.id,
            credential_hash=authority.seal(secret),
            details=details,
            spent=False,
            expires_at=self._core.now() + LIFETIME_SECS[kind],
        )
