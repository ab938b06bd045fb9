"""Where a code may be sent, and which URLs mean this server. URLs are read as a browser reads them."""

from collections.abc import Iterable
from urllib.parse import parse_qs

from pydantic import AnyUrl, ValidationError

from recallery.access.keys import resource_at

_WEB = ("http", "https")
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
# A browser acts on these itself. Any other scheme belongs to an app on the user's device.
_BROWSER_SCHEMES = (
    "about",
    "blob",
    "data",
    "file",
    "filesystem",
    "ftp",
    "javascript",
    "vbscript",
    "view-source",
    "ws",
    "wss",
)


def objection_to(redirect: AnyUrl) -> str | None:
    """Why a client may not register this redirect URI."""
    if redirect.scheme in _BROWSER_SCHEMES or (redirect.scheme == "http" and not is_loopback(redirect)):
        return "a redirect URI must be https, http on a loopback address, or an app's own scheme"
    if "#" in str(redirect):
        return "a redirect URI must not have a fragment"
    if redirect.username or redirect.password:
        return "a redirect URI must not have a user name, which could pass for its host"
    if "iss" in parse_qs(redirect.query or "", keep_blank_values=True):
        return "a redirect URI must not have an iss parameter"
    return None


def is_loopback(url: AnyUrl) -> bool:
    return url.scheme in _WEB and url.host in _LOOPBACK


def stays_on_device(url: AnyUrl) -> bool:
    return is_loopback(url) or url.scheme not in _WEB


def is_registered(redirect: AnyUrl, registered: Iterable[str]) -> bool:
    """An exact match, but for the port on a loopback address: an app takes whichever is free (RFC 8252)."""
    return any(_identity(redirect) == _identity(AnyUrl(known)) for known in registered)


def names_server(url: str, origin: str) -> bool:
    """Whether a URL is this server's origin or its MCP endpoint, with any query (RFC 8707)."""
    try:
        return "#" not in url and _bare(url) in (_bare(origin), _bare(resource_at(origin)))
    except ValidationError:
        return False


def _identity(url: AnyUrl) -> object:
    if is_loopback(url):
        return url.scheme, url.username, url.password, url.host, url.path, url.query, url.fragment
    return str(url)


def _bare(url: str) -> str:
    return str(AnyUrl(url)).partition("?")[0].rstrip("/")
