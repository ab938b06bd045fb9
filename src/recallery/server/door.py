"""Who a request comes from, and whether a server with no key may answer it."""

import ipaddress
from contextlib import suppress
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.requests import Request

from recallery.access.gate import Caller
from recallery.errors import Forbidden, InvalidValue, Unauthorized
from recallery.memory import Memory
from recallery.server.calls import in_thread
from recallery.settings import ServerSettings

_REMEDY = "set a token in RECALLERY_AUTH_TOKEN"
_PORTS = {"http": 80, "https": 443}
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")

type Origin = tuple[str, str, int | None]


class Door:
    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self._settings = settings = memory.settings.server
        self._has_keys = bool(settings.auth_token)
        public = [_origin(settings.public_url)] if settings.public_url else []
        self._hosts = {host for _, host, _ in (*public, *(_origin(f"//{name}") for name in settings.allowed_hosts))}
        self._origins = {*public, *map(_origin, settings.allowed_origins)}

    def is_keyless(self) -> bool:
        """Reads the database only until there is a key, since a store never reopens."""
        self._has_keys = self._has_keys or not self.memory.is_keyless()
        return not self._has_keys

    def admit(self, headers: Headers) -> Memory:
        """The store with the rights of the request's credential. Reads the database, so call it in a thread."""
        if not self.is_keyless():
            return self.memory.acting_as(self._caller(headers))
        # Anyone is admin here, but a token that was granted with fewer rights keeps to them.
        if "authorization" in headers:
            with suppress(Unauthorized):
                return self.memory.acting_as(self._caller(headers))
        return self.memory

    async def screen(self, request: Request) -> None:
        """Keep web pages and tunnels away from a keyless server. An ordinary request costs no database read."""
        if not self._has_keys and (objection := self._objection(request)) and await in_thread(self.is_keyless):
            raise Forbidden(f"this server has no key, so it refuses {objection}")

    def origin(self, request: Request) -> str:
        """The configured public URL, else the origin that the request came to."""
        return (self._settings.public_url or f"{request.url.scheme}://{request.url.netloc}").rstrip("/")

    def _caller(self, headers: Headers) -> Caller:
        key_id, secret = headers.get("x-api-key"), headers.get("x-api-secret")
        if (key_id is None) != (secret is None):
            raise Unauthorized("x-api-key and x-api-secret must be sent together")
        callers = [] if secret is None else [self.memory.authenticate(_as_sent(secret), key_id)]
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            callers.append(self.memory.authenticate(_as_sent(token)))
        if not callers:
            raise Unauthorized("send a credential: Authorization: Bearer <secret>, or x-api-key with x-api-secret")
        if callers[0].id != callers[-1].id:
            raise Unauthorized("Authorization and x-api-key name different credentials")
        return callers[0]

    def _objection(self, request: Request) -> str | None:
        headers = request.headers
        if not self._settings.allow_unauth:
            for name, _ in request.scope["headers"]:
                if name == b"forwarded" or name.startswith(b"x-forwarded-"):
                    return f"requests through a proxy; {_REMEDY}, or set RECALLERY_ALLOW_UNAUTH=1 to open it to all"
        own = _origin(f"{request.scope['scheme']}://{headers.get('host', '')}")
        if not (own[1] and (own[1] in self._hosts or is_loopback(own[1]) or _address(own[1]))):
            return f"that Host; {_REMEDY}, or add the name to server.allowed_hosts"
        if "origin" in headers and not self._may_call(_origin(headers["origin"]), own):
            return f"that Origin; {_REMEDY}, or add the origin to server.allowed_origins"
        return None

    def _may_call(self, page: Origin, own: Origin) -> bool:
        if page == own or (page[1] and page in self._origins) or "*" in self._settings.allowed_origins:
            return True
        return own[1] in _THIS_MACHINE and page in [(own[0], name, own[2]) for name in _THIS_MACHINE]


def refuse_exposure(settings: ServerSettings) -> None:
    """For a keyless server: raise if it would be reachable from other machines."""
    if settings.allow_unauth:
        return
    if not is_loopback(settings.host):
        exposure = f"listen on {settings.host or 'every address'}"
    elif settings.public_url and not is_loopback(_origin(settings.public_url)[1]):
        exposure = f"have the public URL {settings.public_url}"
    else:
        return
    raise InvalidValue(
        f"a server with no key may not {exposure}; {_REMEDY}, or set RECALLERY_ALLOW_UNAUTH=1 to open it to all"
    )


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else f".{host.lower()}".endswith(".localhost")


@lru_cache(256)
def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


@lru_cache(256)
def _origin(url: str) -> Origin:
    """Scheme, host and port. The host is empty if the URL has none or is malformed."""
    try:
        parts = urlsplit(url)
        return parts.scheme, "" if "@" in parts.netloc else parts.hostname or "", parts.port or _PORTS.get(parts.scheme)
    except ValueError:
        return "", "", None


def _as_sent(header: str) -> str:
    """Headers are decoded as Latin-1, while a token from the environment is UTF-8."""
    return header.encode("latin-1").strip().decode(errors="replace")
