"""E-mail addresses, as against the other things that are written with an at sign."""

import re
from collections.abc import Iterator

from recallery.intake.scan import ALNUM, INVISIBLE, Span, Text, visible

_SIGNS = ("@", "%40", "&#64;", "&#x40;", "&commat;")
_LOCAL = rf"(?:[{ALNUM}{INVISIBLE}_.+-]|(?<=[{ALNUM}])'(?=[{ALNUM}]))"
_LABEL = rf"[{ALNUM}{INVISIBLE}-]"
# A match starts only where a run of address characters starts, so no run is read twice.
_ADDRESS = re.compile(
    rf"(?<![{ALNUM}{INVISIBLE}_.+-])(?!(?<=[{ALNUM}]')[{ALNUM}])(?P<lead>[_.+-]*+)(?P<local>{_LOCAL}++)"
    rf"(?:{'|'.join(_SIGNS)})(?P<domain>(?:{_LABEL}++\.){{1,8}}(?:xn--[a-z0-9]++|(?:(?!\d)[{ALNUM}{INVISIBLE}]){{2,}}+))"
)
_NOT_A_HOST = re.compile(r"(?i)^v?\d+\.\d|\.(?:png|jpe?g|gif|svg|webp|avif|js|css|json|service|socket|timer)$")
_REMOTE_PATH = re.compile(r":(?:~|[\w.-]{0,100}/)")
_LOGIN = re.compile(r"(?:://(?:[^\s/@]*:[^\s/]*)?|\b(?:ssh|sftp|mosh|ssh-copy-id)(?: +-\w+(?: +[^\s-]\S*)?)* +)\Z")


def find_emails(text: Text) -> Iterator[Span]:
    if not ("@" in text.plain or "%" in text.plain or "&" in text.plain) or not text.mentions(_SIGNS):
        return
    for match in _ADDRESS.finditer(text.plain):
        start = match.start("local")
        if not (
            match["local"] == "git"
            or _NOT_A_HOST.search(visible(match["domain"]))
            or _REMOTE_PATH.match(text.plain, match.end())
            or _LOGIN.search(text.before(start))
        ):
            yield start, match.end()
