"""Registration, tokens and revocation: the SDK's handlers, working on the store's grants."""

import base64
import math
from typing import override
from urllib.parse import unquote, urlencode

from mcp.server.auth.handlers.register import RegistrationHandler
from mcp.server.auth.handlers.revoke import RevocationHandler
from mcp.server.auth.handlers.token import TokenHandler
from mcp.server.auth.middleware.client_auth import AuthenticationError, ClientAuthenticator
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    OAuthAuthorizationServerProvider,
    RefreshToken,
    RegistrationError,
    TokenError,
)
from mcp.server.auth.settings import ClientRegistrationOptions
from mcp.shared.auth import OAuthClientInformationFull as Client
from mcp.shared.auth import OAuthToken
from pydantic_core import from_json
from starlette.requests import Request
from starlette.responses import Response

from recallery.access.grants import LIFETIME_SECS, Grants
from recallery.access.keys import Granted
from recallery.server.calls import in_thread
from recallery.server.oauth.urls import objection_to
from recallery.server.oauth.wire import SCOPE, Visit
from recallery.storage.oauth import Kind

_KEPT = {"client_id", "client_name", "redirect_uris", "grant_types", "token_endpoint_auth_method"}


async def register(visit: Visit) -> Response:
    visit.grants.count_registration(visit.address)
    body = await visit.body()
    handler = RegistrationHandler(_provider(visit, body), ClientRegistrationOptions(enabled=True))
    return await handler.handle(visit.carrying(body))


async def token(visit: Visit) -> Response:
    provider = _provider(visit)
    form = visit.carrying(urlencode(await visit.fields()).encode())
    response: Response = await TokenHandler(provider, _Authenticator(provider)).handle(form)
    return response


async def revoke(visit: Visit) -> Response:
    provider, fields = _provider(visit), await visit.fields()
    fields.pop("token_type_hint", None)  # The SDK refuses a hint that it does not know; RFC 7009 ignores it.
    form = visit.carrying(urlencode(fields).encode())
    return await RevocationHandler(provider, _Authenticator(provider)).handle(form)


def _provider(visit: Visit, registration: bytes = b"") -> _Provider:
    # It has no `authorize` or `get_client`, which only the parts of the SDK that are replaced here would call.
    return _Provider(visit.grants, registration)  # type: ignore[abstract]


class _Provider(OAuthAuthorizationServerProvider[AuthorizationCode, RefreshToken, AccessToken]):
    """Serves one request. What it loads has passed the store's clock, so the SDK is given no expiry to judge."""

    def __init__(self, grants: Grants, registration: bytes) -> None:
        self.grants = grants
        self._registration = registration
        self._loaded: Granted | None = None

    @override
    async def register_client(self, client_info: Client) -> None:
        for redirect in client_info.redirect_uris or ():
            if objection := objection_to(redirect):
                raise RegistrationError("invalid_redirect_uri", objection)
        client_info.scope = SCOPE
        if "application_type" not in from_json(self._registration):
            client_info.application_type = "web"
        metadata = client_info.model_dump(mode="json", include=_KEPT)
        client_info.client_id_issued_at = await in_thread(
            self.grants.register, client_info.client_id, metadata, client_info.client_secret
        )

    @override
    async def load_authorization_code(self, client: Client, authorization_code: str) -> AuthorizationCode | None:
        if found := await self._load(authorization_code, "code"):
            details, client_id = found.token.details, found.token.client_id
            return AuthorizationCode(code=authorization_code, client_id=client_id, expires_at=math.inf, **details)
        return None

    @override
    async def load_refresh_token(self, client: Client, refresh_token: str) -> RefreshToken | None:
        if found := await self._load(refresh_token, "refresh"):
            scopes = found.token.details["scopes"]
            return RefreshToken(token=refresh_token, client_id=found.token.client_id, scopes=scopes)
        return None

    @override
    async def load_access_token(self, token: str) -> AccessToken | None:
        if found := await self._load(token, "access"):
            return AccessToken(token=token, client_id=found.token.client_id, scopes=[SCOPE])
        return None

    @override
    async def exchange_authorization_code(self, client: Client, authorization_code: AuthorizationCode) -> OAuthToken:
        return await self._exchange()

    @override
    async def exchange_refresh_token(
        self, client: Client, refresh_token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        return await self._exchange()

    @override
    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        assert self._loaded is not None
        await in_thread(self.grants.revoke, self._loaded.token)

    async def _load(self, secret: str, kind: Kind) -> Granted | None:
        self._loaded = await in_thread(self.grants.find, secret, kind)
        return self._loaded

    async def _exchange(self) -> OAuthToken:
        assert self._loaded is not None
        if (pair := await in_thread(self.grants.exchange, self._loaded)) is None:
            raise TokenError("invalid_grant", "this was used before, so its grant has been revoked; sign in again")
        return OAuthToken(
            access_token=pair.access_token,
            refresh_token=pair.refresh_token,
            expires_in=LIFETIME_SECS["access"],
            scope=SCOPE,
        )


class _Authenticator(ClientAuthenticator):
    """The SDK's own needs each client's secret in the clear, and the store has only a hash."""

    provider: _Provider

    @override
    async def authenticate_request(self, request: Request) -> Client:
        form = await request.form()
        client_id, secret = str(form.get("client_id", "")), str(form.get("client_secret", ""))
        scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "basic":
            try:
                named, secret = map(unquote, base64.b64decode(encoded).decode().split(":", 1))
            except ValueError:
                raise AuthenticationError("the Basic credentials are malformed") from None
            if client_id not in ("", named):
                raise AuthenticationError("client_id and the Basic credentials name different clients")
            client_id = named
        if (metadata := await in_thread(self.provider.grants.proven_client, client_id, secret)) is None:
            raise AuthenticationError("client_id is unknown, or client_secret is wrong")
        return Client.model_validate(metadata)
