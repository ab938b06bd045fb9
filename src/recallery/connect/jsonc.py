"""Changes one value in a JSON text and leaves every other character alone, comments included."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

_STRING = r'"(?:[^"\\]|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)|/\*.*", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*+[}}\]])", re.DOTALL)
_GAP = re.compile(r"[\s,:]*")
_INDENT = re.compile(r'^([ \t]+)"', re.MULTILINE)
_DECODER = json.JSONDecoder()


@dataclass(frozen=True, slots=True)
class _Member:
    key: str
    start: int
    value_start: int
    end: int


def loads(text: str) -> Any:
    """Parse JSON that may hold comments and trailing commas. Errors give the place in the original text."""
    plain = _blank(_TRAILING_COMMA, _blank(_COMMENT, text))
    return json.loads(plain) if plain.strip() else {}


def change(text: str, path: Sequence[str], value: object) -> str:
    """Set the member at `path`, or remove it if `value` is None. The object that holds it must exist."""
    if not _blank(_COMMENT, text).strip():
        text = f"{text.rstrip()}\n{{}}\n".lstrip()
    code = _blank(_COMMENT, text)
    plain = _blank(_TRAILING_COMMA, code)
    opening = plain.index("{")
    for key in path[:-1]:
        opening = {member.key: member for member in _members(plain, opening)[0]}[key].value_start
    members, closing = _members(plain, opening)
    found = {member.key: member for member in members}.get(path[-1])
    if found and value is None:
        return change(_remove(text, code, found, opening), path, None)  # The key may be there twice.
    if value is None:
        return text
    unit = indented[1] if (indented := _INDENT.search(code)) else "  "
    margin = "\n" + unit * len(path)
    written = json.dumps(value, indent=unit).replace("\n", margin)
    if found:
        return text[: found.value_start] + written + text[found.end :]
    before = text[:closing].rstrip()
    space = text[len(before) : closing]
    after = (space if "\n" in space else margin.removesuffix(unit)) + text[closing:]
    added = f"{margin}{json.dumps(path[-1])}: {written}"
    if members and "," in code[members[-1].end : closing]:
        return f"{before}{added},{after}"
    if members:
        before = f"{before[: members[-1].end]},{before[members[-1].end :]}"
    return before + added + after


def _blank(pattern: re.Pattern[str], text: str) -> str:
    """Turn the pattern's first group into spaces, so that every other character keeps its place."""
    return pattern.sub(lambda found: re.sub(r"[^\n]", " ", found[1]) if found[1] else found[0], text)


def _members(plain: str, opening: int) -> tuple[list[_Member], int]:
    """The members of the object that opens here, and where it closes."""
    members = []
    at = _skip(plain, opening + 1)
    while plain[at] != "}":
        key, key_end = _DECODER.raw_decode(plain, at)
        value_start = _skip(plain, key_end)
        end = _DECODER.raw_decode(plain, value_start)[1]
        members.append(_Member(key, at, value_start, end))
        at = _skip(plain, end)
    return members, at


def _skip(plain: str, at: int) -> int:
    gap = _GAP.match(plain, at)
    return gap.end() if gap else at


def _remove(text: str, code: str, member: _Member, opening: int) -> str:
    """Cut the member out, with the comma after it or, failing that, the one before it."""
    before, after = text[: member.start], text[member.end :]
    following = len(code) - len(code[member.end :].lstrip())
    preceding = len(code[: member.start].rstrip()) - 1
    if code[following] == ",":
        after = text[member.end : following] + text[following + 1 :]
    elif code[preceding] == ",":
        before = before[:preceding] + before[preceding + 1 :]
    if len(before.rstrip()) == opening + 1 and after.lstrip().startswith("}"):
        return before.rstrip() + after.lstrip()
    # The line break before it may be what ends a comment, so that goes only if another one follows.
    return (before.rstrip() if after.startswith("\n") else before) + after
