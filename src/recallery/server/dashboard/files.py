"""Serves the dashboard's files. They hold no data, so they need no credential."""

from functools import cache
from hashlib import sha256
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

_FOLDER = Path(__file__).with_name("static")
# Not from `mimetypes`: on Windows it follows the registry, which may call a script plain text.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'",
    *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "connect")),
    *(f"{directive} 'none'" for directive in ("base-uri", "form-action", "frame-ancestors")),
    # With no policy allowed, the browser refuses to parse any string as markup.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Frame-Options": "DENY",
    # Asking each time keeps an upgrade from mixing old modules with new ones.
    "Cache-Control": "no-cache",
}


def file_routes() -> list[Route]:
    return [Route("/", _send_file), Route("/dashboard/{name:path}", _send_file)]


@cache
def _files() -> dict[str, tuple[bytes, str]]:
    """Each file's content and media type. A request can only pick from these, and never reaches the disk."""
    return {
        file.relative_to(_FOLDER).as_posix(): (file.read_bytes(), _MEDIA_TYPES[file.suffix])
        for file in _FOLDER.rglob("*")
        if file.suffix in _MEDIA_TYPES
    }


async def _send_file(request: Request) -> Response:
    name = request.path_params.get("name")
    # The page's links are relative, so that it works under a proxy's prefix. That ties it to the root.
    if name == "index.html" or (found := _files().get("index.html" if name is None else name)) is None:
        raise HTTPException(404)
    content, media_type = found
    headers = _HEADERS | {"ETag": f'"{sha256(content).hexdigest()[:16]}"'}
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=media_type)
