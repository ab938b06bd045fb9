"""Tells English from other languages, which decides the embedding model of a stream."""

import re
from functools import cache

from recallery.language import wordlists

_PREFIX = 160
# Marks that join the parts of paths, addresses and identifiers stay, so that those parts are not read as words.
_SEPARATORS = bytes.maketrans(b',;!?()"*\t\r\n', b" " * 11)
_CODE_MARKS = re.compile(rb"[=\\{}<>|`]")
# Letters that English loan words lack, unlike é, ï or ñ.
_TELLING_LETTER = re.compile("[ßãõøåąćčďęěğıłńňőřśşšťůűźżžơưẠ-ỹ¿¡]")
# From Greek to Khmer, without the symbols and emoji that follow.
_OTHER_ALPHABET = re.compile("[\u0370-\u17ff]{2}")
_CJK = re.compile("[\u3041-\u30fa\u4e00-\u9fff\uac00-\ud7af\u0e01-\u0e2e]+")
_LOWER_ACCENTED = re.compile("[ß-öø-ž]")

type Words = frozenset[bytes]


def is_english(text: str) -> bool | None:
    """Judge a text by its opening. None means that there is too little to tell."""
    english, weak_english, foreign, weak_foreign = _words()
    opening = text[:_PREFIX].partition("```")[0].replace("’", "'")
    if len(text) > _PREFIX:
        opening = opening.rpartition(" ")[0] or opening  # Half a word may spell another language's word.
    encoded = f"{opening} ".encode(errors="ignore").translate(_SEPARATORS).replace(b". ", b" ").replace(b": ", b" ")
    words = set(encoded.split())
    for_english = len(english & words)
    if for_english >= 4 and opening.isascii():
        return True
    against = len(foreign & words) + _foreign_letters(words - foreign if not opening.isascii() else set())
    if against or not (for_english or _CODE_MARKS.search(encoded)):
        against += 0.4 * len(weak_foreign & words)
    if against >= 1 and against > for_english + 0.2 * len(weak_english & words):
        return False
    return True if for_english > against or (not against and len(weak_english & words) > 1) else None


def _foreign_letters(words: set[bytes]) -> float:
    """How many words' worth of evidence the letters give. A capitalised word may be a name, so it gives little."""
    evidence = 0.0
    for word in [word.decode() for word in words if not word.isascii()]:
        if runs := _CJK.findall(word):
            evidence += sum(map(len, runs)) / 4
        elif _OTHER_ALPHABET.search(word) or _TELLING_LETTER.search(word):
            evidence += 0.2 if word[0].isupper() else 1
        elif word[0].islower() and _LOWER_ACCENTED.search(word):
            evidence += 0.4
        if evidence > 8:
            break
    return evidence


@cache
def _words() -> tuple[Words, Words, Words, Words]:
    """English words, telling and weak, then all other languages' words, as bytes: those are split much faster."""
    lists = dict(wordlists.load("detect"))
    english = lists.pop("en")
    telling, weak = ([word for one in lists.values() for word in one[kind]] for kind in ("telling", "weak"))
    return _spellings(english["telling"]), _spellings(english["weak"]), _spellings(telling), _spellings(weak)


def _spellings(words: list[str]) -> Words:
    return frozenset(form.encode() for word in words for form in (word, word.capitalize()))
