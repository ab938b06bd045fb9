"""Bodies in, replies and errors out."""

from collections.abc import AsyncIterator, Mapping

from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import Response

from recallery import errors
from recallery.server.shapes import Malformed

MIB = 2**20
MAX_BODY = 16 * MIB

_STATUSES: dict[type[errors.RecalleryError], int] = {
    Malformed: 422,
    errors.InvalidValue: 400,
    errors.Unauthorized: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.TooLarge: 413,
    errors.RateLimited: 429,
    errors.Unavailable: 503,
}


def json_reply(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(to_json(value), status, headers, "application/json")


def error_reply(error: errors.RecalleryError) -> Response:
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)
    body = {"error": str(error).encode(errors="replace").decode(), "code": error.code}
    if error.code == "already_running":
        body["status"] = error.code
    headers = {}
    if status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    elif status in (429, 503):
        headers["Retry-After"] = str(error.retry_after if isinstance(error, errors.RateLimited) else 1)
    return json_reply(body, status, headers)


def declared_length(request: Request) -> int | None:
    """The size of the body, or None if it comes in chunks."""
    if length := request.headers.get("content-length"):
        return int(length)
    return None if "transfer-encoding" in request.headers else 0


async def body_chunks(request: Request, limit: int) -> AsyncIterator[bytes]:
    """The body as it arrives. Raises `TooLarge` as soon as it is known to pass the limit."""
    declared, received = declared_length(request) or 0, 0
    if declared <= limit:
        async for chunk in request.stream():
            received += len(chunk)
            if received > limit:
                break
            yield chunk
    if max(declared, received) > limit:
        size = f"{limit // (1024 * MIB)} GiB" if limit >= 1024 * MIB else f"{limit // MIB} MiB"
        raise errors.TooLarge(f"the body must be at most {size} ({limit:,} bytes)")


async def read_body(request: Request, limit: int = MAX_BODY) -> bytes:
    return b"".join([chunk async for chunk in body_chunks(request, limit)])
