"""The OAuth routes, and the documents by which a client finds them."""

from functools import cache
from importlib import import_module

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from recallery.access.grants import Grants
from recallery.access.keys import resource_at
from recallery.errors import RecalleryError
from recallery.server.calls import in_thread
from recallery.server.door import Door
from recallery.server.http import json_reply
from recallery.server.oauth.wire import SCOPE, Visit, refusal

_CLIENT_PROOFS = ["client_secret_post", "client_secret_basic", "none"]
# The SDK takes most of a second to import, which neither the start nor other requests should wait for.
_load = cache(import_module)


def oauth_routes(door: Door) -> list[Route]:
    # Grants are no part of `Memory`'s public face, all of which a remote client can call.
    grants = Grants(door.memory._core)

    async def describe_resource(request: Request) -> Response:
        return json_reply(_resource_metadata(door.origin(request)))

    async def describe_server(request: Request) -> Response:
        return json_reply(_server_metadata(door.origin(request)))

    def route(name: str, module: str, *methods: str) -> Route:
        async def answer(request: Request) -> Response:
            handler = getattr(await in_thread(_load, f"{__package__}.{module}"), name)
            try:
                response: Response = await handler(Visit(request, door, grants))
            except RecalleryError as error:
                response = refusal(error)
            response.headers["Cache-Control"] = "no-store"
            return response

        return Route(f"/oauth/{name}", answer, methods=methods)

    return [
        Route("/.well-known/oauth-protected-resource", describe_resource),
        Route("/.well-known/oauth-protected-resource/mcp", describe_resource),
        Route("/.well-known/oauth-authorization-server", describe_server),
        route("authorize", "consent", "GET", "POST"),
        *(route(name, "provider", "POST") for name in ("register", "token", "revoke")),
    ]


def _resource_metadata(origin: str) -> dict[str, object]:
    """RFC 9728."""
    return {
        "resource": resource_at(origin),
        "authorization_servers": [origin],
        "bearer_methods_supported": ["header"],
        "scopes_supported": [SCOPE],
    }


def _server_metadata(origin: str) -> dict[str, object]:
    """RFC 8414."""
    return {
        "issuer": origin,
        "authorization_endpoint": f"{origin}/oauth/authorize",
        "token_endpoint": f"{origin}/oauth/token",
        "registration_endpoint": f"{origin}/oauth/register",
        "revocation_endpoint": f"{origin}/oauth/revoke",
        "response_types_supported": ["code"],
        "grant_types_supported": ["authorization_code", "refresh_token"],
        "token_endpoint_auth_methods_supported": _CLIENT_PROOFS,
        "revocation_endpoint_auth_methods_supported": _CLIENT_PROOFS,
        "code_challenge_methods_supported": ["S256"],
        "scopes_supported": [SCOPE],
        "authorization_response_iss_parameter_supported": True,
    }
