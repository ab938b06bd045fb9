"""Words that tell what a sentence is good for."""

from functools import cache
from typing import Literal

from recallery.language import wordlists
from recallery.language.terms import words

type Cue = Literal["expertise", "interests", "pointing", "listener"]


def has_cue(text: str, cue: Cue) -> bool:
    return not _terms(cue).isdisjoint([word.term for word in words(text)])


@cache
def _terms(cue: Cue) -> frozenset[int]:
    return frozenset(word.term for lists in wordlists.load("profile").values() for word in words(lists[cue]))
