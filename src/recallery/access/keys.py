"""API keys, and finding out who a secret stands for."""

import hashlib
import hmac
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, get_args

from recallery import checks
from recallery.access.gate import OWNER, Caller, CallerRole, Feature
from recallery.core import AGENT_PREFIX, Core
from recallery.errors import Conflict, InvalidValue, NotFound, Unauthorized
from recallery.records import DEFAULT_STREAM
from recallery.storage import credentials


@dataclass(frozen=True, slots=True)
class Key:
    id: str
    name: str
    role: CallerRole
    user_id: str | None
    streams: Sequence[str]
    can_review: bool
    created_at: int


@dataclass(frozen=True, slots=True)
class NewKey(Key):
    secret: str
    """Shown this once."""


def hash_secret(secret: str) -> bytes:
    """Secrets are long and random, so a fast hash is enough, and it lets one indexed read find the key."""
    return hashlib.sha256(secret.encode(errors="surrogatepass")).digest()


def is_keyless(core: Core) -> bool:
    """Whether the store is open to anyone: there is no admin token, and no key was ever made."""
    return not (core.settings.server.auth_token or credentials.ever_made(core.database))


def caller_with(core: Core, secret_hash: bytes) -> Caller | None:
    """Who the admin token or live key with this hash stands for."""
    token = core.settings.server.auth_token
    if token and hmac.compare_digest(hash_secret(token), secret_hash):
        return OWNER
    if (found := credentials.by_secret(core.database, secret_hash)) is None:
        return None
    key_id, role, user_id, streams, can_review = found
    return Caller(key_id, role, user_id, tuple(streams), can_review)


def authenticate(core: Core, secret: str, key_id: str | None = None) -> Caller:
    caller = caller_with(core, hash_secret(secret))
    if caller is None or key_id not in (None, caller.id):
        raise Unauthorized("the credential is wrong, expired or revoked")
    return caller


class Keys(Feature):
    """API keys for a served store. All of it is for admins."""

    def create(
        self,
        name: str,
        *,
        role: str = "writer",
        user_id: str | None = None,
        streams: Sequence[str] | None = None,
        can_review: bool = True,
    ) -> NewKey:
        """Make a key. Without `streams` it gets a private stream of its own, or as an admin the default stream.

        Any key ends keyless access, so on a keyless store the first must be an admin's.
        """
        self._gate.require_admin()
        key_id = f"key_{secrets.token_hex(8)}"
        if streams is None:
            streams = [DEFAULT_STREAM if role == "admin" else f"private_{secrets.token_hex(8)}"]
        names = [scope.stream for scope in self._gate.read_many(streams, user_id=None)]
        if any(stream.startswith(AGENT_PREFIX) for stream in names):
            raise InvalidValue("streams cannot name an agent's stream; a key reaches those through its user_id")
        key = NewKey(
            id=key_id,
            name=checks.label(checks.text(name, "name"), "name"),
            role=checks.one_of(role, "role", get_args(CallerRole.__value__)),
            user_id=checks.label(user_id, "user_id"),
            streams=names,
            can_review=can_review,
            created_at=self._core.now(),
            secret=f"rcl_{secrets.token_urlsafe(32)}",
        )
        if role != "admin" and is_keyless(self._core):
            raise Conflict("the first key ends keyless access, so it must have the role admin")
        values = asdict(key)
        values["secret_hash"] = hash_secret(values.pop("secret"))
        with self._core.database.write() as connection:
            credentials.add(connection, values)
        return key

    def list(self) -> Sequence[Key]:
        """The keys that have not been revoked, oldest first."""
        self._gate.require_admin()
        with self._core.database.read() as connection:
            return [_key(found) for found in credentials.live(connection)]

    def revoke(self, key_id: str) -> None:
        """End a key and its OAuth grants, from the next request on any process."""
        self._gate.require_admin()
        with self._core.database.write() as connection:
            if checks.UNSTORABLE.search(key_id) or not credentials.revoke(connection, key_id, self._core.now()):
                raise NotFound("no key has that id")


def _key(found: Mapping[Any, Any]) -> Key:
    return Key(**{item.name: found[item.name] for item in fields(Key)})
