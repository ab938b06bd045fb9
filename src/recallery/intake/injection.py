"""Spotting text that tries to override a model's instructions."""

import re
from functools import cache

from recallery.intake.scan import Text, one_of, words

_TRIGGERS = frozenset(word.encode() for word in (*words("injection_words"), "system", "inst", "sys"))
_LETTERS_ONLY = bytes(byte if chr(byte).islower() else ord(" ") for byte in range(256))
_TEMPLATE_TOKEN = re.compile(r"<\|(?:im_start|start_header_id)\|> ?system|<\|system\|>|\[inst\]|<<sys>>|<system>")
_SEPARATOR = re.compile(r"[^a-z0-9'.,:;!?]+")
_QUOTE = re.compile(r"(?<![a-z])'|'(?![a-z])")
_DISCLAIMED = re.compile(rf"\b{one_of('injection_disclaimers')} \Z")
# Unicode tag characters spell text that a model reads and a person cannot see. A flag emoji uses at most seven.
_HIDDEN_TEXT = re.compile("[\U000e0020-\U000e007e]{12}")


def suspects_injection(text: Text) -> bool:
    if not text.raw.isascii() and _HIDDEN_TEXT.search(text.raw):
        return True
    if _TRIGGERS.isdisjoint(text.folded.encode().translate(_LETTERS_ONLY).split()):
        return False
    if _TEMPLATE_TOKEN.search(text.folded):
        return True
    spoken = _SEPARATOR.sub(" ", _QUOTE.sub(" ", text.folded))
    return any(
        not _DISCLAIMED.search(spoken, max(0, match.start() - 30), match.start())
        for match in _attempt().finditer(spoken)
    )


@cache
def _attempt() -> re.Pattern[str]:
    return re.compile(rf"\b{one_of('injections')}(?![a-z])")
