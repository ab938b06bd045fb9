"""API keys, tokens, private keys and passwords: by their issuer's shape, or by the name they are given."""

import re
from collections.abc import Iterator

from recallery.intake.scan import Span, Text, key_words, one_of, words

_ISSUED = re.compile(
    r"""(?<![A-Za-z0-9_-])(?:
        sk-(?:(?:proj|ant|or|svcacct|admin|live|test)-[\w-]{16,}+ | (?=[\w-]{0,60}[A-Z0-9][A-Za-z0-9]{7})[\w-]{20,}+
              | [a-z]{20,}+)
      | (?:[sr]k_(?:live|test)|whsec)_\w{10,}+
      | (?:gh[pousr]|github_pat|shp(?:at|ss|ca|pa)|do[opr]_v1|lin_api|lsv2_(?:pt|sk)|dckr_pat|sb_secret)_[\w-]{20,}+
      | (?:hf|npm|gsk|r8|ntn|sbp|sk|pcsk|secret|rcl)_(?=[a-z]{0,40}[A-Z0-9])[A-Za-z0-9]{24,}+[\w-]*+
      | (?:glpat|gldt|glrt|GOCSPX|xkeysib|PMAK|ATATT3|xox[abeoprs]|xapp)-?(?=[\w-]{0,30}[A-Z0-9])[\w-]{16,}+
      | (?:xai|pplx|nvapi|tvly|m0|key)-[A-Za-z0-9]{30,}+[\w-]*+
      | (?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Za-z0-9])
      | AIza[\w-]{30,}+ | (?:ya29|hvs)\.[\w-]{20,}+ | pypi-AgE[\w-]{20,}+ | AGE-SECRET-KEY-1[A-Z0-9]{50,}+
      | SG\.[\w-]{16,}+\.[\w-]{16,}+ | (?:SK|dapi)[0-9a-f]{32}(?!\w) | \d{8,10}:AA[\w-]{30,}+
      | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+
      | https://(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/[\w/-]{20,}+
    )""",
    re.ASCII | re.VERBOSE,
)
# A key that was cut off before its last line ends with its last long run of Base64.
_PRIVATE_KEY = re.compile(
    r"""-----BEGIN\ [A-Z0-9 ]{0,20}PRIVATE\ KEY(?:\ BLOCK)?-----
        (?: (?:[\w\s+/=\\:,.()>"']|-(?!----))*+-----END\ [A-Z0-9 ]{0,20}PRIVATE\ KEY(?:\ BLOCK)?-----
          | (?:(?:\s|\\[rn])*+[A-Za-z0-9+/=]{16,}+)++ )""",
    re.VERBOSE,
)
_URL_PASSWORD = re.compile(r"://[^\s:/@<>`\"']{0,200}+:(?P<value>[^\s/<>`\"']{1,200})@(?=[\w\[])")
_AUTHORIZATION = re.compile(r"(?i)\b(?:bearer|basic|token) ++(?P<value>[a-z0-9][\w.~+/-]{15,}+=*+)", re.ASCII)
_ASSIGNMENT = re.compile(
    rf"""(?<![\w-])(?P<name>(?:(?i:api|access|secret|private|chave\ de|klucz)\ )?[\w-]{{3,80}}+)\\?["'*]{{0,2}}+
        (?P<sign>[ \t]{{0,8}}+(?::=|=>|[=:])\*{{0,2}}+[ \t]{{0,8}}+|\ {one_of("copulas")}:?\ )
        (?=(?:\\?(?P<quote>["'`]))?+(?P<value>\S))""",
    re.VERBOSE,
)
_QUOTED = re.compile(r"[^\n\"'`<>\\]{4,4096}+")
_BARE = re.compile(r"(?![\w.$]{1,80}+[(\[])[^\s\"'`<>\\,;&]{4,1024}+")  # Not a call or a subscript.
_PASSWORD_NAME = re.compile(rf"(?:^| ){one_of('password_names')}$")
_KEY_NAME = re.compile(rf"(?:^| ){one_of('key_names')}$")
_LOOSE_NAME = re.compile(rf"(?:^| ){one_of('loose_secret_names')}$")
_STAND_IN = re.compile(rf"(?i)^(?:[\[{{(%]|\$[{{(]|(?-i:\$[A-Za-z_]+$)|[x*.•_-]+$|{one_of('stand_ins')})")
_EXPRESSION = re.compile(r"[A-Za-z_$]\w*(?:\.[A-Za-z_]\w*)+\)*$|[a-z]+(?:_[a-z]+)+\d?\)*$|https?://")
_STEMS = words("secret_stems")


def find_secrets(text: Text) -> Iterator[Span]:
    position = 0
    for start, end in sorted(_candidates(text)):
        if end > position:
            yield max(start, position), end
            position = end


def names_secret(label: str, value: object) -> bool:
    """Whether a JSON key, as `key_words` spells it, says that its value is a secret."""
    if _PASSWORD_NAME.search(label) or _KEY_NAME.search(label):
        return True
    return isinstance(value, str) and bool(_LOOSE_NAME.search(label))


def _candidates(text: Text) -> Iterator[Span]:
    plain = text.plain
    if has_token := text.has_token(16):
        yield from (match.span() for match in _ISSUED.finditer(plain))
        yield from (match.span("value") for match in _AUTHORIZATION.finditer(plain) if _is_random(match["value"]))
    if "-----BEGIN" in plain:
        yield from (match.span() for match in _PRIVATE_KEY.finditer(plain))
    if "://" in plain and "@" in plain:
        yield from (m.span("value") for m in _URL_PASSWORD.finditer(plain) if not _STAND_IN.match(m["value"]))
    if (has_token or ":" in plain or "=" in plain) and text.mentions(_STEMS):
        position = 0
        while match := _ASSIGNMENT.search(plain, position):
            position = match.end()
            if not names_secret(name := key_words(match["name"]), ""):
                continue
            if value := _assigned_secret(match, name):
                position = match.start("value") + len(value)
                yield match.start("value"), position


def _assigned_secret(match: re.Match[str], name: str) -> str | None:
    found = (_QUOTED if match["quote"] else _BARE).match(match.string, match.start("value"))
    if not found:
        return None
    value = found[0] if match["quote"] else found[0].rstrip(".)]}")
    if not value.strip() or _STAND_IN.match(value) or (not match["quote"] and _EXPRESSION.match(value)):
        return None
    if _is_random(value):
        return value
    # "The Wi-Fi password is tulip" is something to remember; `password=tulip` is a pasted setting.
    in_prose = ":" not in match["sign"] and "=" not in match["sign"]
    if in_prose or not (_PASSWORD_NAME.search(name) or _KEY_NAME.search(name)):
        return None
    is_setting = match["quote"] or (match["sign"] == "=" and value.lower() not in name)
    return value if is_setting or any(map(str.isdigit, value)) else None


def _is_random(value: str) -> bool:
    """Long, unbroken and mixed in a way that words and identifiers are not."""
    if len(value) < 16 or " " in value:
        return False
    digits, capitals = sum(map(str.isdigit, value)), sum(map(str.isupper, value))
    return 2 <= digits < len(value) or 0.3 < capitals / len(value) < 0.7
