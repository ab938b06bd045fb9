"""The authorization endpoint, where a person approves a client.

The SDK's handler redirects on a faulty request. Anyone can register a redirect URI, so that would let a link to this
server lead anywhere; here nothing redirects until a person has pressed a button.
"""

import re
from dataclasses import dataclass
from urllib.parse import urlencode

from mcp.server.auth.errors import stringify_pydantic_error
from mcp.server.auth.handlers.authorize import AuthorizationRequest
from pydantic import AnyUrl, ValidationError
from starlette.responses import Response

from recallery.access.grants import UNKNOWN_CLIENT
from recallery.access.keys import resource_at
from recallery.errors import Forbidden, InvalidValue, RateLimited, RecalleryError, Unauthorized
from recallery.server.calls import in_thread
from recallery.server.oauth import pages
from recallery.server.oauth.urls import is_registered
from recallery.server.oauth.wire import SCOPE, Visit

_CHALLENGE = re.compile(r"[A-Za-z0-9_-]{43}")


@dataclass(frozen=True, slots=True)
class _Asked:
    """An authorization request that has passed every check."""

    request: AuthorizationRequest
    client_name: str | None
    redirect: AnyUrl


async def authorize(visit: Visit) -> Response:
    try:
        if visit.request.method == "POST" and not _is_from_own_page(visit):
            raise Forbidden("another site sent this form, so nothing was approved")
        return await in_thread(_answer, visit, await visit.fields())
    except RecalleryError as error:
        return pages.failure(error)


def _answer(visit: Visit, fields: dict[str, str]) -> Response:
    asked, problem = _check(visit, fields), None
    if visit.request.method == "POST":
        if "deny" in fields:
            return _send_back(visit, asked, error="access_denied")
        try:
            return _send_back(visit, asked, code=_approve(visit, asked, fields.get("api_key", "").strip()))
        except (Unauthorized, RateLimited) as error:
            problem = error
    carried = asked.request.model_dump(mode="json", exclude_none=True)
    return pages.consent(asked.client_name, asked.redirect, carried, keyless=visit.door.is_keyless(), problem=problem)


def _check(visit: Visit, fields: dict[str, str]) -> _Asked:
    # With no method named, RFC 7636 means the plain one.
    if fields.get("code_challenge_method") != "S256" or not _CHALLENGE.fullmatch(fields.get("code_challenge", "")):
        raise InvalidValue("the app must use PKCE: a code_challenge of 43 characters, and code_challenge_method=S256")
    try:
        request = AuthorizationRequest.model_validate({"response_type": "code"} | fields)
    except ValidationError as error:
        raise InvalidValue(f"the app's request is malformed ({stringify_pydantic_error(error)})") from None
    if (client := visit.grants.client(request.client_id)) is None:
        raise InvalidValue(UNKNOWN_CLIENT)
    registered = client["redirect_uris"]
    redirect = request.redirect_uri or (AnyUrl(registered[0]) if len(registered) == 1 else None)
    if redirect is None or not is_registered(redirect, registered):
        raise InvalidValue("redirect_uri must be one that this client registered")
    return _Asked(request, client["client_name"], redirect)


def _approve(visit: Visit, asked: _Asked, api_key: str) -> str:
    request = asked.request
    details = {
        "code_challenge": request.code_challenge,
        "redirect_uri": str(asked.redirect),
        "redirect_uri_provided_explicitly": request.redirect_uri is not None,
        # Other scopes give nothing. They are kept so that a client may name them again when it refreshes.
        "scopes": [SCOPE, *(request.scope or "").split()],
    }
    return visit.grants.approve(request.client_id, api_key, visit.address, resource_at(visit.origin), details)


def _send_back(visit: Visit, asked: _Asked, **outcome: str) -> Response:
    state = {} if asked.request.state is None else {"state": asked.request.state}
    joint = "?" if asked.redirect.query is None else "&"
    location = f"{asked.redirect}{joint}{urlencode(outcome | state | {'iss': visit.origin})}"
    return Response(status_code=303, headers={"Location": location})


def _is_from_own_page(visit: Visit) -> bool:
    """Browsers say where a form was, and pages cannot forge that. A request that does not say is not a browser's."""
    headers = visit.request.headers
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] == "same-origin"
    own = visit.origin.lower(), f"{visit.request.url.scheme}://{headers.get('host', '').lower()}"
    return "origin" not in headers or headers["origin"] in own
