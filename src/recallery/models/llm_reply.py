"""Finds the JSON object in what an LLM wrote."""

import json
import re
from typing import Any

from recallery.errors import Unavailable

_MARK = re.compile(r'\\.|["{}\[\]]', re.DOTALL)
# Repair is slow, pure Python, and a well-behaved reply is far shorter than this.
_LONGEST_REPAIR = 20_000


class LlmFailure(Unavailable):
    """The LLM gave no usable answer.

    `reason` is one of: cap, missing, unreachable, timeout, rate_limited, server_error, rejected, empty, cut_off and
    not_json.
    """

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(f"no answer from the LLM ({reason}){': ' if detail else ''}{detail}")
        self.reason = reason


def json_object(content: str) -> dict[str, Any]:
    """The object in a reply, whatever surrounds it. A cut-off one is never completed: half a fact may be false."""
    if content.lstrip().startswith("<think>"):
        content = content.partition("</think>")[2]
    if not content.strip():
        raise LlmFailure("empty")
    text, closed = _longest_bracketed(content)
    if not closed:
        raise LlmFailure("cut_off")
    try:
        found = _load(text)
    except ValueError, RecursionError:
        found = None
    if not isinstance(found, dict):
        raise LlmFailure("not_json")
    return found


def _longest_bracketed(content: str) -> tuple[str, bool]:
    """The longest outermost part in brackets, and whether it is closed. Shorter ones belong to the prose around it."""
    parts = [("", True)]
    depth = start = 0
    quoted = False
    for mark in _MARK.finditer(content):
        if mark[0] == '"':
            quoted = bool(depth) and not quoted
        elif quoted:
            continue
        elif mark[0] in "{[":
            start = start if depth else mark.start()
            depth += 1
        elif mark[0] in "}]" and depth:
            depth -= 1
            if not depth:
                parts.append((content[start : mark.end()], True))
    if depth:
        parts.append((content[start:], False))
    return max(parts, key=lambda part: len(part[0]))


def _load(text: str) -> object:
    try:
        return json.loads(text, parse_constant=lambda _: None)
    except ValueError:
        import json_repair

        # Repair makes an empty object out of anything in braces, which must not pass for "nothing found".
        return (len(text) <= _LONGEST_REPAIR and json_repair.loads(text, skip_json_loads=True)) or None
